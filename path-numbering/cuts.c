#include "path-numbering/cuts.h"

#include <stdlib.h>

typedef struct {
    uint64_t paths;  /* from here to the ends of the region */
    bool is_border;  /* every edge that is met from now on, and leads here, is cut */
    bool is_restart; /* a cut edge leads here */
} node_state;

typedef struct {
    const cobra_graph *graph;
    const bool *required;
    bool *cut;
    node_state *nodes;
} cutter;

static uint64_t paths_through(const cutter *self, uint32_t edge) {
    const node_state *target = &self->nodes[self->graph->target[edge]];
    return self->required[edge] || target->is_border ? 1 : target->paths;
}

static uint64_t paths_from(const cutter *self, uint32_t node) {
    const uint32_t *first_edge = self->graph->first_edge;
    uint64_t paths = 0;
    for (uint32_t edge = first_edge[node]; edge < first_edge[node + 1]; edge++)
        paths += paths_through(self, edge);
    return paths ? paths : 1;
}

/* Makes borders of the successors with the most paths, until `node` is within the limit.
 * Halving a threshold, rather than sorting, keeps a huge switch near linear. */
static void shed_paths(cutter *self, uint32_t node, uint64_t limit) {
    const cobra_graph *graph = self->graph;
    uint64_t paths = paths_from(self, node);
    for (uint64_t heavy = limit > 2 ? limit : 2; heavy > 1 && paths > limit; heavy /= 2) {
        for (uint32_t edge = graph->first_edge[node];
             edge < graph->first_edge[node + 1] && paths > limit; edge++) {
            uint64_t onward = paths_through(self, edge);
            if (onward > heavy / 2) {
                self->nodes[graph->target[edge]].is_border = true;
                paths -= onward - 1;
            }
        }
        paths = paths_from(self, node);
    }
}

static void cut_node(cutter *self, uint32_t node, uint64_t limit, bool is_join) {
    const cobra_graph *graph = self->graph;
    shed_paths(self, node, limit);
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
        node_state *target = &self->nodes[graph->target[edge]];
        self->cut[edge] = self->required[edge] || target->is_border;
        target->is_restart |= self->cut[edge];
    }
    self->nodes[node].paths = paths_from(self, node);
    /* Two ways into this join would pass the limit. One region here is smaller than one a way. */
    self->nodes[node].is_border =
        is_join && self->nodes[node].paths > limit / 2 && self->nodes[node].paths > 1;
}

/* Returns the number of paths that are left. */
static uint64_t cut_regions(cutter *self, const uint32_t *order, const uint32_t *ways_in,
                            uint64_t limit) {
    uint32_t node_count = self->graph->node_count;
    for (uint32_t node = 0; node < node_count; node++)
        self->nodes[node] = (node_state){0};
    for (uint32_t i = 0; i < node_count; i++)
        cut_node(self, order[i], limit, ways_in[order[i]] > 1);
    uint64_t total = self->nodes[0].paths;
    for (uint32_t node = 0; node < node_count; node++)
        total += self->nodes[node].is_restart ? self->nodes[node].paths : 0;
    return total;
}

bool cobra_choose_cuts(const cobra_graph *graph, cobra_path_limits limits, bool *cut,
                       cobra_error *error) {
    uint32_t edge_count = cobra_graph_edge_count(graph);
    bool *required = calloc(edge_count + 1UL, sizeof *required);
    uint32_t *order = calloc(graph->node_count, sizeof *order);
    uint32_t *ways_in = calloc(graph->node_count, sizeof *ways_in);
    cutter self = {graph, required, cut, calloc(graph->node_count, sizeof *self.nodes)};
    bool ok = false;
    if (!required || !order || !ways_in || !self.nodes) {
        cobra_out_of_memory(error);
        goto out;
    }
    /* The walk follows the caller's cuts too, so that it meets each loop at its header. */
    if (!cobra_graph_sort(graph, required, order, error))
        goto out;
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        required[edge] |= cut[edge];
        ways_in[graph->target[edge]] += !required[edge];
    }
    uint64_t limit = limits.region_paths;
    while (cut_regions(&self, order, ways_in, limit) > limits.total_paths && limit > 2)
        limit /= 2;
    ok = true;
out:
    free(required);
    free(order);
    free(ways_in);
    free(self.nodes);
    return ok;
}
