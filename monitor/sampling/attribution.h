/* Turns samples into facts. The monitor and `import` share it. */
#ifndef COBRA_MONITOR_SAMPLING_ATTRIBUTION_H
#define COBRA_MONITOR_SAMPLING_ATTRIBUTION_H

#include "binary/code_map.h"
#include "binary/points.h"
#include "perf/events.h"
#include "profile/observations/facts.h"

/* Zero it, then add the units to `points`. */
typedef struct {
    cobra_point_index points;
    struct cobra_shared_line *lines; /* the cache lines that were sampled lately */
    uint64_t attributed;             /* how many samples have reached a point */
    cobra_fact cost; /* what the last sample adds to its calling context; perhaps nothing */
} cobra_attribution;

void cobra_attribution_clear(cobra_attribution *attribution);

/* Adds what a sample of `event`, or a record of lost ones, says. `code` is that of its process.
 * The period of an event that measures time must be in nanoseconds. */
bool cobra_attribute(cobra_attribution *attribution, const cobra_code_map *code,
                     const cobra_event *event, const cobra_perf_record *record, cobra_facts *facts,
                     cobra_error *error);

#endif
