/* When to take which step for an image: as a watcher, or on demand. A watcher takes a phase that
 * has lasted as long as the image's hot code takes to compile to be likely to repay a version. */
#ifndef COBRA_OPT_RELINK_SCHEDULE_H
#define COBRA_OPT_RELINK_SCHEDULE_H

#include "cobra-opt/relink/relinker.h"

/* A zeroed one is due. */
typedef struct {
    uint64_t last_burst, burst_gap;
    uint64_t samples_at_burst;
    uint64_t alarm_gap; /* the least time between bursts that moved samples ask for */
    uint64_t unserved; /* time in phases that no version was made for, since the last general one */
    uint32_t unserved_phases; /* that have begun since a version was last made */
    uint64_t next_review, review_gap;
    uint64_t resume_at, failure_gap; /* of compiling */
} cobra_relink_schedule;

/* Takes the step that is due, if any. A failure is logged, and tried again later. Returns whether a
 * decision is pending, so that more samples would help. */
bool cobra_follow_schedule(cobra_relink_schedule *schedule, cobra_relinker *relinker);

/* Takes every step at once, up to a verdict on a version for what the image does now. */
bool cobra_relink_on_demand(cobra_relinker *self, cobra_error *error);

#endif
