/* Spaces the monitor's ticks so that it costs a small part of what its hosts use. */
#ifndef COBRA_RUNTIME_MONITOR_PACE_H
#define COBRA_RUNTIME_MONITOR_PACE_H

#include "runtime/monitor/clock.h"

#define COBRA_SHORTEST_PAUSE_NS (10 * COBRA_NS_PER_MS)

/* A zeroed one has seen no tick. */
typedef struct {
    double cost_ns; /* the monitor's CPU time a tick, smoothed */
    double cores;   /* how many the hosts keep busy, smoothed */
} cobra_pace;

/* Takes in one tick, with the wall time since the last and the hosts' CPU time in it.
 * Returns the pause before the next. */
uint64_t cobra_pace_next(cobra_pace *pace, uint64_t cost_ns, uint64_t wall_ns, uint64_t used_ns);

#endif
