/* Gives each interval of one thread its phase. An interval that is unlike the current phase waits
 * until later ones show what it was: noise, a border, or the start of another phase. */
#ifndef COBRA_PHASES_TRACKER_H
#define COBRA_PHASES_TRACKER_H

#include "phases/table.h"

enum { COBRA_MOST_WAITING = 64 };

typedef struct {
    cobra_signature signature;
    uint64_t start_ns, end_ns, cpu_ns;
    bool is_aligned; /* it ends at a region's border, and not at the cap on its length */
} cobra_interval;

/* An interval is in phase `before` up to the border, and in `after` from there on. Any of the
 * phases is COBRA_NO_PHASE if the table had no room, or for a scrap between a user's regions. */
typedef struct {
    uint32_t before, after;
    uint64_t border_ns;
    uint32_t phase; /* the one of the two that has most of its counts */
} cobra_classification;

/* Called once for each interval, in order. It hands the interval back to its owner. */
typedef void cobra_settle(void *owner, cobra_interval *interval, cobra_classification verdict);

/* The mean of some intervals in a row. */
typedef struct {
    cobra_signature signature;
    uint64_t cpu_ns;
    uint32_t count, aligned_count;
} cobra_interval_mean;

typedef struct {
    cobra_phase_table *table;
    cobra_settle *settle;
    void *owner;
    uint32_t current;
    bool has_had_phase;
    cobra_interval *held; /* the last that fitted the current phase: it may hide a border */
    cobra_interval *waiting[COBRA_MOST_WAITING];
    cobra_interval_mean all;    /* of those that wait */
    cobra_interval_mean streak; /* of the last ones, which are like each other */
} cobra_tracker;

void cobra_tracker_start(cobra_tracker *tracker, cobra_phase_table *table, cobra_settle *settle,
                         void *owner);

/* Intervals come in order. Each must last until it is settled. */
void cobra_tracker_add(cobra_tracker *tracker, cobra_interval *interval);

/* The first interval that is not settled, or NULL. */
const cobra_interval *cobra_tracker_unsettled(const cobra_tracker *tracker);

/* For a thread that is blocked: settles those that wait, unless they are too short to be a phase
 * and have none to join. */
void cobra_tracker_pause(cobra_tracker *tracker);

/* For a thread that has ended: settles all that wait. */
void cobra_tracker_finish(cobra_tracker *tracker);

#endif
