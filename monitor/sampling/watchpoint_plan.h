/* Decides which counters the next burst watches, and scores what it saw. */
#ifndef COBRA_MONITOR_SAMPLING_WATCHPOINT_PLAN_H
#define COBRA_MONITOR_SAMPLING_WATCHPOINT_PLAN_H

#include "monitor/sampling/hot_branches.h"
#include "perf/burst.h"

/* What is known of the branches of one process. A zeroed history is empty. */
typedef struct {
    struct cobra_branch_state *branches;
} cobra_branch_history;

void cobra_branch_history_clear(cobra_branch_history *history);

/* Four paths differ in at most three places, but several branches may go in step. */
#define COBRA_MOST_PLANNED_BRANCHES 8

typedef struct {
    size_t counter_count, branch_count;
    cobra_watched_counter counters[COBRA_WATCHPOINTS]; /* hottest first */
    struct cobra_planned_branch {
        cobra_branch_key key;
        bool passes[COBRA_WATCHPOINTS]; /* by hit */
        cobra_branch_outcome outcomes[COBRA_WATCHPOINTS];
    } branches[COBRA_MOST_PLANNED_BRANCHES];
} cobra_watchpoint_plan;

/* Goes round the branches by how much they could cost. False if none is worth watching. */
bool cobra_plan_watch(cobra_branch_history *history, cobra_hot_counter *counters, size_t count,
                      cobra_watchpoint_plan *plan);

/* Adds the outcome facts of each of the plan's branches. */
bool cobra_score_watch(cobra_branch_history *history, const cobra_watchpoint_plan *plan,
                       const cobra_hit *hits, size_t count, cobra_facts *facts, cobra_error *error);

#endif
