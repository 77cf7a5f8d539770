#include "runtime/monitor/regions.h"

/* A loop's parent comes before it. */
static uint32_t common_region(const cobra_function *function, uint32_t a, uint32_t b) {
    while (a != b && a != COBRA_NO_INDEX && b != COBRA_NO_INDEX) {
        uint32_t *later = a > b ? &a : &b;
        *later = function->loops[*later].parent;
    }
    return a == b ? a : COBRA_NO_INDEX;
}

bool cobra_region_holds(const cobra_function *function, uint32_t outer, uint32_t inner) {
    return common_region(function, outer, inner) == outer;
}

static uint32_t region_of_path(cobra_known_function *known, uint64_t id) {
    const cobra_function *function = known->function;
    cobra_error error;
    if (!known->numbering)
        known->numbering = cobra_numbering_new(&function->graph, function->cut, &error);
    if (!known->numbering)
        return COBRA_NO_INDEX;
    cobra_path path = cobra_numbering_decode(known->numbering, id);
    uint32_t region = function->blocks[path.first_node].loop;
    for (uint32_t i = 0; i < path.edge_count; i++)
        region = common_region(function, region,
                               function->blocks[function->graph.target[path.edges[i]]].loop);
    return region;
}

uint32_t cobra_region_of_counter(cobra_known_function *known, uint64_t counter) {
    const cobra_function *function = known->function;
    if (!function->loop_count || counter < function->has_entry_counter)
        return COBRA_NO_INDEX;
    counter -= function->has_entry_counter;
    if (counter < function->path_count)
        return region_of_path(known, counter);
    counter -= function->path_count;
    for (uint32_t i = 0; i < function->site_count; i++)
        if (!cobra_site_has_table(function->sites[i].kind) && !counter--)
            return function->blocks[function->sites[i].block].loop;
    return COBRA_NO_INDEX;
}
