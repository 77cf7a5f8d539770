/* A control-flow graph. Node 0 is the entry, and a node with no out-edge is an exit.
 * An edge is known by its index, because parallel edges join the same pair of nodes. */
#ifndef COBRA_PATH_NUMBERING_GRAPH_H
#define COBRA_PATH_NUMBERING_GRAPH_H

#include <stdint.h>

#include "support/error.h"

typedef struct {
    uint32_t node_count;
    /* Node n owns the edges in [first_edge[n], first_edge[n + 1]). */
    const uint32_t *first_edge;
    const uint32_t *target; /* by edge */
} cobra_graph;

static inline uint32_t cobra_graph_edge_count(const cobra_graph *graph) {
    return graph->first_edge[graph->node_count];
}

static inline uint32_t cobra_graph_out_degree(const cobra_graph *graph, uint32_t node) {
    return graph->first_edge[node + 1] - graph->first_edge[node];
}

/* Walks depth first and fills `order` with all nodes, each after its successors. That holds for
 * every edge but those that close a cycle, which are set in `cut`. Edges already set in `cut` are
 * not followed. */
bool cobra_graph_sort(const cobra_graph *graph, bool *cut, uint32_t *order, cobra_error *error);

#endif
