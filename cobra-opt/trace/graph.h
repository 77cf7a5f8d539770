/* Hierarchical program paths: each thread is a tree of calls and loops that hold acyclic paths.
 * Equal subtrees are one node, in whichever threads and runs they occur. A node is made after all
 * of its children, so it has a higher index. */
#ifndef COBRA_OPT_TRACE_GRAPH_H
#define COBRA_OPT_TRACE_GRAPH_H

#include "profile/units/unit.h"

typedef enum {
    COBRA_NODE_STEP, /* the calls that a path made, and then that path, unless it is unfinished */
    COBRA_NODE_LOOP, /* steps and inner loops */
    COBRA_NODE_CALL, /* likewise */
    COBRA_NODE_SPAN, /* a stretch of a long list, or a whole thread */
} cobra_node_kind;

typedef struct {
    uint32_t node, repeats;
} cobra_child;

typedef struct {
    cobra_node_kind kind;
    uint32_t function; /* an index among the traced ones */
    uint32_t detail;   /* a step's path or COBRA_NO_INDEX; a loop's index */
} cobra_node_label;

typedef struct {
    cobra_node_label label;
    uint32_t hash, first_child, child_count;
    uint64_t events; /* the completed paths in it */
} cobra_node;

/* A zeroed graph is empty. Once it is full, it adds no more, and gives node 0. */
typedef struct {
    cobra_node *nodes;
    cobra_child *children;
    uint32_t node_count, child_count, node_room, child_room;
    uint32_t *table; /* 1 plus a node, by its hash; twice as long as `node_room` */
    bool is_full;
} cobra_trace_graph;

/* Finds the node, or adds it. */
uint32_t cobra_graph_intern(cobra_trace_graph *graph, cobra_node_label label,
                            const cobra_child *children, uint32_t child_count);
void cobra_trace_graph_clear(cobra_trace_graph *graph);

static inline const cobra_child *cobra_children_of(const cobra_trace_graph *graph,
                                                   const cobra_node *node) {
    return graph->children + node->first_child;
}

static inline bool cobra_node_is_event(const cobra_node *node) {
    return node->label.kind == COBRA_NODE_STEP && node->label.detail != COBRA_NO_INDEX;
}

#endif
