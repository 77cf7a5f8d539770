/* A thread's time by state, and where it blocks. No clock ticks in a blocked thread, and sampling
 * context switches takes privileges, so its stack is read when a poll finds it blocked. */
#ifndef COBRA_MONITOR_CONTEXTS_WAITS_H
#define COBRA_MONITOR_CONTEXTS_WAITS_H

#include "monitor/contexts/heights.h"

/* Zero it, then set the first three. */
typedef struct {
    pid_t pid, tid;
    uint32_t thread;                      /* its number in facts */
    uint64_t origin[COBRA_THREAD_STATES]; /* its times when it was first polled */
    uint64_t filed[COBRA_THREAD_STATES];  /* since then */
    uint64_t polled_ns;
    uint64_t turns;       /* on a processor, up to the last poll */
    uint64_t unplaced_ns; /* blocked time that has no context yet */
    uint64_t context;     /* the id of where the last poll found it, or zero */
} cobra_waits;

/* Adds the time since the last poll to `facts`. `schedstat` is the thread's file of that name. */
void cobra_waits_poll(cobra_waits *waits, int schedstat, cobra_height_map *map, cobra_facts *facts);

#endif
