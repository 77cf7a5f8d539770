#include "runtime/monitor/sampling/skid.h"

static bool is_access(const cobra_point *point) {
    return point->index >= point->function->graph.node_count;
}

static uint32_t block_of(const cobra_point *point) {
    const cobra_function *function = point->function;
    return is_access(point) ? function->accesses[point->index - function->graph.node_count].block
                            : point->index;
}

/* Glue counts for the block that it leads to, or else for the one that it follows. */
static bool point_of_row(cobra_point_index *index, const cobra_line_place *place, size_t row,
                         cobra_point *point) {
    if (place->rows[row].label != COBRA_GLUE_LABEL)
        return cobra_point_index_find(index, place->rows[row].label, point);
    bool found = (row + 1 < place->row_count &&
                  cobra_point_index_find(index, place->rows[row + 1].label, point)) ||
                 (row && cobra_point_index_find(index, place->rows[row - 1].label, point));
    if (found)
        point->index = block_of(point);
    return found;
}

bool cobra_point_at(cobra_point_index *index, const cobra_line_place *place, cobra_point *point) {
    return point_of_row(index, place, place->row, point);
}

static bool has_edge(const cobra_graph *graph, uint32_t from, uint32_t to) {
    for (uint32_t edge = graph->first_edge[from]; edge < graph->first_edge[from + 1]; edge++)
        if (graph->target[edge] == to)
            return true;
    return false;
}

/* The load that a branch into `block` waits for, or COBRA_NO_INDEX. Of several, it takes the first,
 * which runs before the others and so is the likeliest to meet a line that is not cached. */
static uint32_t access_before(const cobra_function *function, uint32_t block) {
    for (uint32_t from = 0; from < function->graph.node_count; from++)
        if (function->blocks[from].branch_access != COBRA_NO_INDEX &&
            has_edge(&function->graph, from, block))
            return function->blocks[from].branch_access;
    return COBRA_NO_INDEX;
}

bool cobra_point_before(cobra_point_index *index, const cobra_line_place *place,
                        cobra_point *point) {
    if (!cobra_point_at(index, place, point))
        return false;
    if (!place->starts_row)
        return true;
    const cobra_function *function = point->function;
    uint32_t block = block_of(point);
    cobra_point above;
    bool has_above = place->row && point_of_row(index, place, place->row - 1, &above) &&
                     above.function == function;
    if (has_above && (block_of(&above) == block ||
                      (is_access(&above) && has_edge(&function->graph, block_of(&above), block)))) {
        *point = above;
        return true;
    }
    uint32_t access = access_before(function, block);
    point->index = access == COBRA_NO_INDEX ? block : function->graph.node_count + access;
    return true;
}
