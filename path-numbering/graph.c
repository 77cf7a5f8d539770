#include "path-numbering/graph.h"

#include <stdlib.h>

typedef enum { UNSEEN, OPEN, DONE } visit_state;

typedef struct {
    uint32_t parent, next_edge;
    visit_state state;
} visit;

/* Appends what `root` reaches to `order`, and returns its new end. */
static uint32_t *walk_from(const cobra_graph *graph, uint32_t root, visit *visits, bool *cut,
                           uint32_t *order) {
    visits[root] = (visit){root, graph->first_edge[root], OPEN};
    for (uint32_t node = root; visits[root].state == OPEN;) {
        if (visits[node].next_edge == graph->first_edge[node + 1]) {
            visits[node].state = DONE;
            *order++ = node;
            node = visits[node].parent;
            continue;
        }
        uint32_t edge = visits[node].next_edge++, target = graph->target[edge];
        if (visits[target].state == OPEN) {
            cut[edge] = true;
        } else if (visits[target].state == UNSEEN && !cut[edge]) {
            visits[target] = (visit){node, graph->first_edge[target], OPEN};
            node = target;
        }
    }
    return order;
}

bool cobra_graph_sort(const cobra_graph *graph, bool *cut, uint32_t *order, cobra_error *error) {
    visit *visits = calloc(graph->node_count, sizeof *visits);
    if (!visits)
        return cobra_out_of_memory(error);
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (visits[node].state == UNSEEN)
            order = walk_from(graph, node, visits, cut, order);
    free(visits);
    return true;
}
