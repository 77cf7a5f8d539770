/* Decides which counters the next burst watches, and scores what it saw. */
#ifndef COBRA_MONITOR_SAMPLING_WATCH_PLAN_H
#define COBRA_MONITOR_SAMPLING_WATCH_PLAN_H

#include "monitor/sampling/forks.h"
#include "perf/burst.h"

/* What is known of the forks of one process. A zeroed history is empty. */
typedef struct {
    struct cobra_fork_state *forks;
} cobra_fork_history;

void cobra_fork_history_clear(cobra_fork_history *history);

/* Four paths differ in at most three places, but several branches may go in step. */
#define COBRA_MOST_PLANNED_FORKS 8

typedef struct {
    size_t counter_count, fork_count;
    cobra_watched_counter counters[COBRA_WATCHPOINTS]; /* hottest first */
    struct cobra_planned_fork {
        cobra_fork_key key;
        bool passes[COBRA_WATCHPOINTS]; /* by hit */
        cobra_branch_outcome outcomes[COBRA_WATCHPOINTS];
    } forks[COBRA_MOST_PLANNED_FORKS];
} cobra_watch_plan;

/* Goes round the forks by how much they could cost. False if none is worth watching. */
bool cobra_plan_watch(cobra_fork_history *history, cobra_hot_counter *counters, size_t count,
                      cobra_watch_plan *plan);

/* Adds the outcome facts of each of the plan's forks. */
bool cobra_score_watch(cobra_fork_history *history, const cobra_watch_plan *plan,
                       const cobra_hit *hits, size_t count, cobra_facts *facts, cobra_error *error);

#endif
