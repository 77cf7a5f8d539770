/* A few samples copy all of a thread's stack, so that the others need not. They come from a slower
 * clock of their own, whose copies grow until they reach the stack's end. */
#ifndef COBRA_MONITOR_CONTEXTS_FULL_STACKS_H
#define COBRA_MONITOR_CONTEXTS_FULL_STACKS_H

#include "monitor/contexts/heights.h"
#include "perf/stream.h"

/* The bytes of stack in every sample, and the samples to each full-stack sample. */
enum { COBRA_STACK_WINDOW = 2048, COBRA_SAMPLES_A_FULL_STACK = 5 };

typedef struct {
    pid_t tid;
    size_t ring_pages;
    cobra_stream stream; /* closed, if the kernel refused */
} cobra_full_stacks;

/* `sample_period` is that of the thread's other samples, in nanoseconds. Close the stream to stop.
 */
void cobra_full_stacks_start(cobra_full_stacks *full_stacks, pid_t tid, uint64_t sample_period,
                             size_t ring_pages);

/* Adds those that have come to the map. `walk` is room to work in. */
void cobra_full_stacks_drain(cobra_full_stacks *full_stacks, uint64_t sample_period,
                             const cobra_code_map *code, cobra_height_map *map, cobra_walk *walk);

#endif
