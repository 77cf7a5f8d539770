/* Watches the branches of one process, a burst at a time, within a share of its CPU time. */
#ifndef COBRA_MONITOR_SAMPLING_WATCH_H
#define COBRA_MONITOR_SAMPLING_WATCH_H

#include "monitor/sampling/watch_plan.h"

/* A zeroed watcher is idle. Times are nanoseconds of the process's CPU time. */
typedef struct {
    uint64_t age; /* its owner keeps this up */
    uint64_t spent;
    pid_t tid; /* of the thread that is being watched, or zero */
    uint64_t deadline;
    cobra_fork_history history;
    cobra_watch_plan plan;
    cobra_burst burst;
} cobra_watcher;

void cobra_watcher_clear(cobra_watcher *watcher);

/* Whether the budget allows a burst now. */
bool cobra_watcher_is_due(const cobra_watcher *watcher);

/* Starts a burst, if one is due and a fork is worth it. */
void cobra_watcher_start(cobra_watcher *watcher, pid_t tid, cobra_hot_counter *counters,
                         size_t count);

/* Adds the outcomes of this thread's burst, if it has one that has ended. */
bool cobra_watcher_drain(cobra_watcher *watcher, pid_t tid, cobra_facts *facts, cobra_error *error);

/* Ends this thread's burst, if it has one, without scoring it. */
void cobra_watcher_cancel(cobra_watcher *watcher, pid_t tid);

#endif
