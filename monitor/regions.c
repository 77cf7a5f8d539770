#include "monitor/regions.h"

/* A loop's parent comes before it. */
static uint32_t common_region(const cobra_function *function, uint32_t a, uint32_t b) {
    while (a != b && a != COBRA_NO_INDEX && b != COBRA_NO_INDEX) {
        uint32_t *later = a > b ? &a : &b;
        *later = function->loops[*later].parent;
    }
    return a == b ? a : COBRA_NO_INDEX;
}

static const cobra_counter_place ANYWHERE = {COBRA_NO_INDEX, COBRA_NO_INDEX};

static cobra_counter_place place_of_path(cobra_known_function *known, uint64_t id) {
    const cobra_function *function = known->function;
    cobra_error error;
    if (!known->numbering)
        known->numbering = cobra_numbering_new(&function->graph, function->cut, &error);
    if (!known->numbering || id == COBRA_NO_INDEX)
        return ANYWHERE;
    cobra_path path = cobra_numbering_decode(known->numbering, id);
    uint32_t region = function->blocks[path.first_node].loop;
    for (uint32_t i = 0; i < path.edge_count; i++)
        region = common_region(function, region,
                               function->blocks[function->graph.target[path.edges[i]]].loop);
    return (cobra_counter_place){region, path.first_node};
}

cobra_counter_place cobra_place_of_counter(cobra_known_function *known, uint64_t counter) {
    const cobra_function *function = known->function;
    if (!function->loop_count || counter < function->has_entry_counter)
        return ANYWHERE;
    counter -= function->has_entry_counter;
    if (counter < cobra_function_path_counters(function))
        return place_of_path(known, cobra_path_of_counter(function, counter));
    counter -= cobra_function_path_counters(function);
    for (uint32_t i = 0; i < function->site_count; i++)
        if (!cobra_site_has_table(function->sites[i].kind) && !counter--)
            return (cobra_counter_place){function->blocks[function->sites[i].block].loop,
                                         COBRA_NO_INDEX};
    return ANYWHERE;
}
