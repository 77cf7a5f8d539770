/* Where an interval ends: at the first poll after a region's border, within limits. */
#ifndef COBRA_PHASES_INTERVAL_H
#define COBRA_PHASES_INTERVAL_H

#include "phases/table.h"

/* What the polls of an interval have shown so far. */
typedef struct {
    uint64_t cpu_ns, wall_ns;
    uint64_t counts;
    bool is_sampled;     /* the counts come in bursts */
    bool crossed_border; /* the dominant region was left, or entered again */
} cobra_interval_progress;

bool cobra_interval_is_complete(const cobra_interval_progress *progress);

bool cobra_is_mostly_blocked(uint64_t cpu_ns, uint64_t wall_ns);

#endif
