#include "cobra-opt/trace/queries.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "support/sort.h"

void cobra_trace_backtrace(const cobra_trace_graph *graph, uint32_t root, uint64_t event,
                           cobra_backtrace *frames) {
    frames->count = 0;
    for (const cobra_node *node = &graph->nodes[root];;) {
        if (node->label.kind == COBRA_NODE_STEP)
            COBRA_PUSH_OR_EXIT(frames, {node->label.function, node->label.detail});
        const cobra_child *child = cobra_children_of(graph, node), *end = child + node->child_count;
        for (; child < end && event >= graph->nodes[child->node].events * child->repeats; child++)
            event -= graph->nodes[child->node].events * child->repeats;
        if (child == end)
            return;
        node = &graph->nodes[child->node];
        event %= node->events;
    }
}

/* What is still to come of a tree is a stack of these, the next on top. */
typedef struct {
    const cobra_node *node;
    uint32_t repeats;
    bool is_path_alone; /* a step whose calls are behind */
} pending;

typedef COBRA_VECTOR(pending) pending_stack;

static pending *next_of(pending_stack *stack) {
    for (; stack->count; stack->count--) {
        pending *next = &stack->items[stack->count - 1];
        if (next->repeats && next->node->events)
            return next;
    }
    return NULL;
}

static uint64_t weight_of(const pending *next) {
    return next->is_path_alone ? 0 : next->node->events;
}

static void expand(const cobra_trace_graph *graph, pending_stack *stack, pending *next) {
    const cobra_node *node = next->node;
    next->repeats--;
    if (cobra_node_is_event(node))
        COBRA_PUSH_OR_EXIT(stack, {node, 1, true});
    for (uint32_t i = node->child_count; i--;) {
        cobra_child child = cobra_children_of(graph, node)[i];
        COBRA_PUSH_OR_EXIT(stack, {&graph->nodes[child.node], child.repeats, false});
    }
}

/* Equal nodes are stepped over whole, so only the way down to the difference is opened. */
uint64_t cobra_trace_common_events(const cobra_trace_graph *graph, uint32_t a, uint32_t b) {
    pending_stack left = {0}, right = {0};
    COBRA_PUSH_OR_EXIT(&left, {&graph->nodes[a], 1, false});
    COBRA_PUSH_OR_EXIT(&right, {&graph->nodes[b], 1, false});
    uint64_t common = 0;
    for (pending *x, *y; (x = next_of(&left)) && (y = next_of(&right));) {
        bool are_paths = x->is_path_alone && y->is_path_alone;
        if (are_paths && (x->node->label.function != y->node->label.function ||
                          x->node->label.detail != y->node->label.detail))
            break;
        if (are_paths || (x->node == y->node && x->is_path_alone == y->is_path_alone)) {
            uint32_t repeats = x->repeats < y->repeats ? x->repeats : y->repeats;
            common += are_paths ? 1 : repeats * x->node->events;
            x->repeats -= repeats;
            y->repeats -= repeats;
        } else if (weight_of(x) >= weight_of(y)) {
            expand(graph, &left, x);
        } else {
            expand(graph, &right, y);
        }
    }
    free(left.items);
    free(right.items);
    return common;
}

static int most_events_first(const void *left, const void *right, void *graph) {
    const cobra_hot_step *a = left, *b = right;
    const cobra_node *nodes = ((const cobra_trace_graph *)graph)->nodes;
    int order = COBRA_COMPARE(b->count * nodes[b->node].events, a->count * nodes[a->node].events);
    return order ? order : COBRA_COMPARE(a->node, b->node);
}

cobra_hot_step *cobra_trace_hot_steps(const cobra_trace_graph *graph, const uint32_t *roots,
                                      size_t root_count, uint64_t longest, size_t *count) {
    uint64_t *occurrences = xcalloc(graph->node_count, sizeof *occurrences);
    for (size_t i = 0; i < root_count; i++)
        occurrences[roots[i]]++;
    COBRA_VECTOR(cobra_hot_step) found = {0};
    for (uint32_t index = graph->node_count; index--;) {
        const cobra_node *node = &graph->nodes[index];
        const cobra_child *children = cobra_children_of(graph, node);
        for (uint32_t i = 0; i < node->child_count; i++)
            occurrences[children[i].node] += occurrences[index] * children[i].repeats;
        if (occurrences[index] && cobra_node_is_event(node) && node->events > 1 &&
            node->events <= longest)
            COBRA_PUSH_OR_EXIT(&found, {index, occurrences[index]});
    }
    free(occurrences);
    *count = found.count;
    if (*count)
        qsort_r(found.items, *count, sizeof(cobra_hot_step), most_events_first, (void *)graph);
    return found.items;
}
