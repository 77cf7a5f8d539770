/* Nodes are taken from the exits up. At each, the known paths that share a prefix must get distinct
 * slots, so an edge's weight lifts its paths just past those of the node's earlier edges. The
 * starts of paths are the edges of one more node, above all others. */
#include "path-numbering/preferential.h"

#include <stdlib.h>
#include <string.h>

/* A known path on an edge. */
typedef struct {
    uint32_t rank;   /* of the edge's source; successors have lower ones */
    uint32_t weight; /* its index: an edge, then a restart by node, then the entry */
    uint32_t prefix; /* the Ball-Larus sum before the edge, which no other way there has */
    uint32_t path;
} crossing;

typedef struct {
    const cobra_graph *graph;
    cobra_numbering *numbering;
    uint32_t *rank; /* by node */
    crossing *crossings;
    size_t crossing_count;
    int64_t *taken; /* by prefix: the slots in use at the present node */
    int64_t *weights, *slots;
} compactor;

static bool rank_nodes(compactor *self, const bool *cut, cobra_error *error) {
    size_t edge_count = cobra_graph_edge_count(self->graph);
    bool *followed = malloc(edge_count + 1);
    uint32_t *order = calloc(self->graph->node_count, sizeof *order);
    bool ok = followed && order
                  ? cobra_graph_sort(self->graph, memcpy(followed, cut, edge_count), order, error)
                  : cobra_out_of_memory(error);
    for (uint32_t i = 0; ok && i < self->graph->node_count; i++)
        self->rank[order[i]] = i;
    free(followed);
    free(order);
    return ok;
}

static void add_crossings(compactor *self, uint32_t index, uint32_t id) {
    const cobra_graph *graph = self->graph;
    cobra_path path = cobra_numbering_decode(self->numbering, id);
    uint32_t node = path.first_node, start = path.from_entry ? graph->node_count : node;
    uint64_t prefix = path.from_entry ? 0 : cobra_numbering_restart_value(self->numbering, node);
    self->crossings[self->crossing_count++] =
        (crossing){graph->node_count, cobra_graph_edge_count(graph) + start, 0, index};
    for (const uint32_t *edge = path.edges; edge < path.edges + path.edge_count; edge++) {
        self->crossings[self->crossing_count++] =
            (crossing){self->rank[node], *edge, (uint32_t)prefix, index};
        prefix += cobra_numbering_edge_value(self->numbering, *edge);
        node = graph->target[*edge];
    }
}

static int exits_first(const void *left, const void *right) {
    const crossing *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static void weigh_edge(compactor *self, const crossing *first, const crossing *end) {
    int64_t weight = INT64_MIN;
    for (const crossing *next = first; next < end; next++)
        if (weight < self->taken[next->prefix] - self->slots[next->path])
            weight = self->taken[next->prefix] - self->slots[next->path];
    for (const crossing *next = first; next < end; next++) {
        self->slots[next->path] += weight;
        if (self->taken[next->prefix] <= self->slots[next->path])
            self->taken[next->prefix] = self->slots[next->path] + 1;
    }
    self->weights[first->weight] = weight;
}

/* Returns the number of slots. */
static uint32_t weigh_edges(compactor *self) {
    qsort(self->crossings, self->crossing_count, sizeof *self->crossings, exits_first);
    const crossing *end = self->crossings + self->crossing_count, *of_node = self->crossings;
    for (const crossing *first = self->crossings, *next = first; first < end; first = next) {
        for (; of_node->rank != first->rank; of_node++)
            self->taken[of_node->prefix] = 0;
        while (next < end && next->weight == first->weight)
            next++;
        weigh_edge(self, first, next);
    }
    return (uint32_t)self->taken[0];
}

static void add_ids(cobra_preferential *result, const compactor *self) {
    uint32_t edge_count = cobra_graph_edge_count(self->graph);
    uint64_t *edge = (uint64_t *)self->weights, *restart = edge + edge_count;
    for (uint32_t i = 0; i < edge_count; i++)
        edge[i] += cobra_numbering_edge_value(self->numbering, i) << COBRA_PREFERENTIAL_ID_SHIFT;
    result->entry_value = restart[self->graph->node_count];
    for (uint32_t i = 0; i < self->graph->node_count; i++)
        restart[i] +=
            (cobra_numbering_restart_value(self->numbering, i) << COBRA_PREFERENTIAL_ID_SHIFT) -
            result->entry_value;
    result->values = (cobra_path_values){edge, restart};
    result->slots = self->slots;
}

cobra_preferential *cobra_preferential_new(const cobra_graph *graph, const bool *cut,
                                           cobra_numbering *numbering, const uint32_t *known,
                                           size_t known_count, cobra_error *error) {
    size_t crossing_count = known_count;
    for (size_t i = 0; i < known_count; i++)
        crossing_count += cobra_numbering_decode(numbering, known[i]).edge_count;
    size_t weight_count = cobra_graph_edge_count(graph) + 1UL + graph->node_count;
    cobra_preferential *result =
        calloc(1, sizeof *result + (weight_count + known_count) * sizeof(int64_t));
    compactor self = {.graph = graph,
                      .numbering = numbering,
                      .rank = calloc(graph->node_count, sizeof *self.rank),
                      .crossings = calloc(crossing_count + 1, sizeof *self.crossings),
                      .taken = calloc(cobra_numbering_path_count(numbering), sizeof *self.taken)};
    bool ok = result && self.rank && self.crossings && self.taken;
    if (!ok) {
        cobra_out_of_memory(error);
    } else if ((ok = rank_nodes(&self, cut, error))) {
        self.weights = (int64_t *)(result + 1);
        self.slots = self.weights + weight_count;
        for (uint32_t i = 0; i < known_count; i++)
            add_crossings(&self, i, known[i]);
        result->slot_count = weigh_edges(&self);
        add_ids(result, &self);
    }
    free(self.rank);
    free(self.crossings);
    free(self.taken);
    if (ok)
        return result;
    free(result);
    return NULL;
}
