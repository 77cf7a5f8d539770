/* Questions that the graph answers without being expanded. Events are numbered from 0 here. */
#ifndef COBRA_OPT_TRACE_QUERIES_H
#define COBRA_OPT_TRACE_QUERIES_H

#include "cobra-opt/trace/tree.h"

typedef COBRA_VECTOR(cobra_trace_frame) cobra_backtrace;

/* Fills `frames` with each call that is open at an event of `root`,
 * outermost first. Each has the path that it is on, so the last has the event itself. */
void cobra_trace_backtrace(const cobra_trace_graph *graph, uint32_t root, uint64_t event,
                           cobra_backtrace *frames);

/* How many events two trees have in common before they differ, or one ends. */
uint64_t cobra_trace_common_events(const cobra_trace_graph *graph, uint32_t a, uint32_t b);

/* A path with all that its calls did. */
typedef struct {
    uint32_t node;
    uint64_t count;
} cobra_hot_step;

/* Those that make calls and have at most `longest` events, by the events that they account for in
 * these trees. The caller frees them. */
cobra_hot_step *cobra_trace_hot_steps(const cobra_trace_graph *graph, const uint32_t *roots,
                                      size_t root_count, uint64_t longest, size_t *count);

#endif
