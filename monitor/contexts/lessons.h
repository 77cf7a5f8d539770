/* Lessons are the few samples that copy all of a thread's stack, so that the others need not.
 * They come from a slower clock of their own, whose copies grow until they reach the stack's end.
 */
#ifndef COBRA_MONITOR_CONTEXTS_LESSONS_H
#define COBRA_MONITOR_CONTEXTS_LESSONS_H

#include "monitor/contexts/heights.h"
#include "perf/events.h"
#include "perf/ring.h"

/* How many bytes of the stack every sample has, and how many samples there are to a lesson. */
enum { COBRA_STACK_WINDOW = 2048, COBRA_SAMPLES_A_LESSON = 5 };

typedef struct {
    pid_t tid;
    size_t ring_pages;
    cobra_event event;
    cobra_open_event opened;
    cobra_ring ring; /* not mapped, if the kernel refused */
    uint64_t period; /* the present one */
} cobra_lessons;

/* `sample_period` is that of the thread's other samples, in nanoseconds. */
void cobra_lessons_start(cobra_lessons *lessons, pid_t tid, uint64_t sample_period,
                         size_t ring_pages);
void cobra_lessons_stop(cobra_lessons *lessons);

/* Teaches the map those that have come. `walk` is room to work in. */
void cobra_lessons_drain(cobra_lessons *lessons, uint64_t sample_period, const cobra_code_map *code,
                         cobra_height_map *map, cobra_walk *walk);

#endif
