#include "cobra-opt/trace/graph.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* With their nodes these take up to 2 GB. */
#define MOST_CHILDREN (1U << 27)
#define FIRST_ROOM 1024U

static uint32_t *place_for(const cobra_trace_graph *graph, const cobra_node *wanted,
                           const cobra_child *children) {
    for (uint32_t at = wanted->hash;; at++) {
        uint32_t *place = &graph->table[at & (2 * graph->node_room - 1)];
        const cobra_node *node = &graph->nodes[*place ? *place - 1 : 0];
        if (!*place || (node->hash == wanted->hash && node->child_count == wanted->child_count &&
                        !memcmp(&node->label, &wanted->label, sizeof node->label) &&
                        !memcmp(cobra_children_of(graph, node), children,
                                node->child_count * sizeof *children)))
            return place;
    }
}

static void make_room(cobra_trace_graph *graph, uint32_t child_count) {
    while (graph->child_room <= graph->child_count + child_count) {
        graph->child_room = graph->child_room ? 2 * graph->child_room : FIRST_ROOM;
        graph->children = xrealloc(graph->children, graph->child_room * sizeof *graph->children);
    }
    if (graph->node_count < graph->node_room)
        return;
    graph->node_room = graph->node_room ? 2 * graph->node_room : FIRST_ROOM;
    graph->nodes = xrealloc(graph->nodes, graph->node_room * sizeof *graph->nodes);
    free(graph->table);
    graph->table = xcalloc(2UL * graph->node_room, sizeof *graph->table);
    for (uint32_t i = 0; i < graph->node_count; i++)
        *place_for(graph, &graph->nodes[i], cobra_children_of(graph, &graph->nodes[i])) = i + 1;
}

uint32_t cobra_graph_intern(cobra_trace_graph *graph, cobra_node_label label,
                            const cobra_child *children, uint32_t child_count) {
    graph->is_full |= graph->child_count + child_count >= MOST_CHILDREN;
    if (graph->is_full)
        return 0;
    make_room(graph, child_count);
    uint64_t seed = ((uint64_t)label.function << 32 | label.detail) * 4 + label.kind;
    cobra_node node = {
        label, (uint32_t)XXH3_64bits_withSeed(children, child_count * sizeof *children, seed),
        graph->child_count, child_count, 0};
    uint32_t *place = place_for(graph, &node, children);
    if (*place)
        return *place - 1;
    node.events = cobra_node_is_event(&node);
    for (uint32_t i = 0; i < child_count; i++) {
        node.events += graph->nodes[children[i].node].events * children[i].repeats;
        graph->children[graph->child_count++] = children[i];
    }
    graph->nodes[graph->node_count] = node;
    return (*place = ++graph->node_count) - 1;
}

void cobra_trace_graph_clear(cobra_trace_graph *graph) {
    free(graph->nodes);
    free(graph->children);
    free(graph->table);
    *graph = (cobra_trace_graph){0};
}
