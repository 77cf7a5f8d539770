/* Each node gets a potential: what the register lacks there, against the sum of the edge values so
 * far. An edge needs no increment if its ends' potentials differ by its value, and Kruskal's
 * algorithm grants that to the heaviest edges. Counts and restarts take any constant for free, so
 * their edges stay out of the tree. */
#include "path-numbering/placement.h"

#include <stdlib.h>

typedef struct {
    uint64_t weight;
    uint32_t from, edge;
} candidate;

/* A union-find set, in which a node's potential is known relative to its parent's. */
typedef struct {
    uint32_t parent, size;
    uint64_t above_parent;
} tree_node;

static int heaviest_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->edge < b->edge ? -1 : 1;
}

static uint32_t find_root(const tree_node *tree, uint32_t node, uint64_t *above_root) {
    for (*above_root = 0; tree[node].parent != node; node = tree[node].parent)
        *above_root += tree[node].above_parent;
    return node;
}

static void attach(tree_node *tree, uint32_t child, uint32_t parent, uint64_t above_parent) {
    tree[child].parent = parent;
    tree[child].above_parent = above_parent;
    tree[parent].size += tree[child].size;
}

/* Makes the potential of `to` that of `from` plus `value`, unless they are already related. */
static void join(tree_node *tree, uint32_t from, uint32_t to, uint64_t value) {
    uint64_t from_above, to_above;
    uint32_t from_root = find_root(tree, from, &from_above);
    uint32_t to_root = find_root(tree, to, &to_above);
    if (from_root == to_root)
        return;
    uint64_t difference = from_above + value - to_above;
    if (tree[to_root].size <= tree[from_root].size)
        attach(tree, to_root, from_root, difference);
    else
        attach(tree, from_root, to_root, -difference);
}

/* Relative to the entry's, so that the register starts at zero. */
static uint64_t potential(const tree_node *tree, uint32_t node) {
    uint64_t at_entry, at_node;
    find_root(tree, 0, &at_entry);
    find_root(tree, node, &at_node);
    return at_node - at_entry;
}

static bool ends_path(const cobra_placement_input *input, uint32_t edge) {
    return input->cut[edge] || input->settled[input->graph->target[edge]];
}

static void grow_tree(const cobra_placement_input *input, candidate *candidates, tree_node *tree) {
    const cobra_graph *graph = input->graph;
    size_t count = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        tree[node] = (tree_node){.parent = node, .size = 1};
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
            if (!ends_path(input, edge))
                candidates[count++] = (candidate){input->weight[edge], node, edge};
    }
    qsort(candidates, count, sizeof *candidates, heaviest_first);
    for (const candidate *next = candidates; next < candidates + count; next++)
        join(tree, next->from, graph->target[next->edge], input->values.edge[next->edge]);
}

static cobra_probe probe_edge(const cobra_placement_input *input, const tree_node *tree,
                              uint32_t from, uint32_t edge) {
    uint32_t to = input->graph->target[edge];
    cobra_probe probe = {.restarts = input->cut[edge]};
    if (probe.restarts)
        probe.restart = (int64_t)(input->values.restart[to] - potential(tree, to));
    if (input->settled[from])
        return probe;
    probe.counts = ends_path(input, edge);
    uint64_t sum = potential(tree, from) + input->values.edge[edge];
    probe.increment = (int64_t)(probe.counts ? sum : sum - potential(tree, to));
    return probe;
}

bool cobra_place_probes(const cobra_placement_input *input, cobra_probe *edge_probes,
                        cobra_probe *exit_probes, cobra_error *error) {
    const cobra_graph *graph = input->graph;
    candidate *candidates = calloc(cobra_graph_edge_count(graph) + 1UL, sizeof *candidates);
    tree_node *tree = calloc(graph->node_count, sizeof *tree);
    bool ok = candidates && tree;
    if (ok)
        grow_tree(input, candidates, tree);
    for (uint32_t node = 0; ok && node < graph->node_count; node++) {
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
            edge_probes[edge] = probe_edge(input, tree, node, edge);
        exit_probes[node] = (cobra_probe){0};
        if (!cobra_graph_out_degree(graph, node) && !input->settled[node])
            exit_probes[node] = (cobra_probe){(int64_t)potential(tree, node), .counts = true};
    }
    free(candidates);
    free(tree);
    return ok || cobra_out_of_memory(error);
}
