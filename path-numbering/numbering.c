#include "path-numbering/numbering.h"

#include <stdlib.h>

#include "support/sort.h"

/* Leaves room to add two totals without overflow. */
#define MAX_PATHS (UINT64_C(1) << 62)

struct cobra_numbering {
    const cobra_graph *graph;
    const bool *cut;
    uint64_t path_count;
    uint64_t *paths_from;    /* by node */
    uint64_t *edge_value;    /* rises along each node's edges */
    uint64_t *restart_value; /* by node; rises, and stays level past a node that starts no path */
    uint32_t *decoded;
};

/* Fills `order` with the nodes, successors first. */
static bool sort_acyclic(const cobra_numbering *numbering, uint32_t *order, cobra_error *error) {
    size_t edge_count = cobra_graph_edge_count(numbering->graph);
    bool *needed = malloc(edge_count + 1);
    if (!needed)
        return cobra_out_of_memory(error);
    for (size_t edge = 0; edge < edge_count; edge++)
        needed[edge] = numbering->cut[edge];
    bool ok = cobra_graph_sort(numbering->graph, needed, order, error);
    for (size_t edge = 0; ok && edge < edge_count; edge++)
        if (needed[edge] != numbering->cut[edge])
            ok = cobra_fail(error, "a cycle of the graph has no cut");
    free(needed);
    return ok;
}

static bool add_paths(uint64_t *total, uint64_t paths, cobra_error *error) {
    *total += paths;
    return *total <= MAX_PATHS || cobra_fail(error, "the graph has more than 2^62 paths");
}

static bool value_edges(cobra_numbering *numbering, const uint32_t *order, cobra_error *error) {
    const cobra_graph *graph = numbering->graph;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        uint32_t node = order[i];
        uint64_t paths = 0;
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
            numbering->edge_value[edge] = paths;
            uint64_t onward = numbering->cut[edge] ? 1 : numbering->paths_from[graph->target[edge]];
            if (!add_paths(&paths, onward, error))
                return false;
        }
        numbering->paths_from[node] = paths ? paths : 1;
    }
    return true;
}

static bool value_restarts(cobra_numbering *numbering, cobra_error *error) {
    const cobra_graph *graph = numbering->graph;
    for (uint32_t edge = 0; edge < cobra_graph_edge_count(graph); edge++)
        if (numbering->cut[edge])
            numbering->restart_value[graph->target[edge]] = 1;
    numbering->path_count = numbering->paths_from[0];
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint64_t starting_here = numbering->restart_value[node] ? numbering->paths_from[node] : 0;
        numbering->restart_value[node] = numbering->path_count;
        if (!add_paths(&numbering->path_count, starting_here, error))
            return false;
    }
    return true;
}

cobra_numbering *cobra_numbering_new(const cobra_graph *graph, const bool *cut,
                                     cobra_error *error) {
    cobra_numbering *numbering = malloc(sizeof *numbering);
    if (!numbering) {
        cobra_out_of_memory(error);
        return NULL;
    }
    *numbering = (cobra_numbering){
        .graph = graph,
        .cut = cut,
        .paths_from = calloc(graph->node_count, sizeof(uint64_t)),
        .edge_value = calloc(cobra_graph_edge_count(graph) + 1UL, sizeof(uint64_t)),
        .restart_value = calloc(graph->node_count, sizeof(uint64_t)),
        .decoded = calloc(graph->node_count, sizeof(uint32_t)),
    };
    uint32_t *order = numbering->decoded; /* free until the first decode */
    if (!numbering->paths_from || !numbering->edge_value || !numbering->restart_value || !order)
        cobra_out_of_memory(error);
    else if (sort_acyclic(numbering, order, error) && value_edges(numbering, order, error) &&
             value_restarts(numbering, error))
        return numbering;
    cobra_numbering_free(numbering);
    return NULL;
}

void cobra_numbering_free(cobra_numbering *numbering) {
    if (!numbering)
        return;
    free(numbering->paths_from);
    free(numbering->edge_value);
    free(numbering->restart_value);
    free(numbering->decoded);
    free(numbering);
}

uint64_t cobra_numbering_path_count(const cobra_numbering *numbering) {
    return numbering->path_count;
}

uint64_t cobra_numbering_entry_path_count(const cobra_numbering *numbering) {
    return numbering->paths_from[0];
}

uint64_t cobra_numbering_edge_value(const cobra_numbering *numbering, uint32_t edge) {
    return numbering->edge_value[edge];
}

uint64_t cobra_numbering_restart_value(const cobra_numbering *numbering, uint32_t node) {
    return numbering->restart_value[node];
}

cobra_path_values cobra_numbering_values(const cobra_numbering *numbering) {
    return (cobra_path_values){numbering->edge_value, numbering->restart_value};
}

/* The last index in [low, high) whose value is at most `id`. The first one's is. */
static uint32_t last_at_most(const uint64_t *values, uint32_t low, uint32_t high, uint64_t id) {
    return low + (uint32_t)COBRA_LAST_WHERE(i, high - low, values[low + i] <= id);
}

cobra_path cobra_numbering_decode(cobra_numbering *numbering, uint64_t id) {
    const cobra_graph *graph = numbering->graph;
    cobra_path path = {.edges = numbering->decoded, .from_entry = id < numbering->paths_from[0]};
    if (!path.from_entry) {
        path.first_node = last_at_most(numbering->restart_value, 0, graph->node_count, id);
        id -= numbering->restart_value[path.first_node];
    }
    for (uint32_t node = path.first_node;
         !path.ends_in_cut && cobra_graph_out_degree(graph, node);) {
        uint32_t edge = last_at_most(numbering->edge_value, graph->first_edge[node],
                                     graph->first_edge[node + 1], id);
        id -= numbering->edge_value[edge];
        numbering->decoded[path.edge_count++] = edge;
        path.ends_in_cut = numbering->cut[edge];
        node = graph->target[edge];
    }
    return path;
}
