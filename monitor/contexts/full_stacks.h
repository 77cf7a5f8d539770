/* Full-stack samples are the few that copy all of a thread's stack, so that the others need not.
 * They come from a slower clock of their own, whose copies grow until they reach the stack's end.
 */
#ifndef COBRA_MONITOR_CONTEXTS_FULL_STACKS_H
#define COBRA_MONITOR_CONTEXTS_FULL_STACKS_H

#include "monitor/contexts/heights.h"
#include "perf/events.h"
#include "perf/ring.h"

/* How many bytes of the stack every sample has, and how many samples there are to a full-stack
 * sample. */
enum { COBRA_STACK_WINDOW = 2048, COBRA_SAMPLES_A_FULL_STACK = 5 };

typedef struct {
    pid_t tid;
    size_t ring_pages;
    cobra_event event;
    cobra_open_event opened;
    cobra_ring ring; /* not mapped, if the kernel refused */
    uint64_t period; /* the present one */
} cobra_full_stacks;

/* `sample_period` is that of the thread's other samples, in nanoseconds. */
void cobra_full_stacks_start(cobra_full_stacks *full_stacks, pid_t tid, uint64_t sample_period,
                             size_t ring_pages);
void cobra_full_stacks_stop(cobra_full_stacks *full_stacks);

/* Teaches the map those that have come. `walk` is room to work in. */
void cobra_full_stacks_drain(cobra_full_stacks *full_stacks, uint64_t sample_period,
                             const cobra_code_map *code, cobra_height_map *map, cobra_walk *walk);

#endif
