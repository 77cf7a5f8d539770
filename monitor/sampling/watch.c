#include "monitor/sampling/watch.h"

#define MICROSECONDS UINT64_C(1000)
#define MILLISECONDS (1000 * MICROSECONDS)

/* What host and monitor pay together, as measured in a virtual machine. */
#define PLAN_COST (100 * MICROSECONDS)
#define SET_UP_COST (200 * MICROSECONDS)
#define HIT_COST (9 * MICROSECONDS)

/* Watching may take one part in 1,000, and one in 200 more until that has given it a head start:
 * 0.5% of a run of one second. */
enum { STEADY_PARTS = 1000, EARLY_PARTS = 200 };
#define HEAD_START (4 * MILLISECONDS)

/* Before this, a program is still setting itself up, and one burst would cost it several percent.
 */
#define LEAST_AGE (30 * MILLISECONDS)

/* Hot paths fill a burst at once. If they have not by now, the thread has moved on. */
#define PATIENCE (50 * MILLISECONDS)

void cobra_watcher_clear(cobra_watcher *watcher) {
    cobra_watcher_cancel(watcher, watcher->tid);
    cobra_fork_history_clear(&watcher->history);
}

bool cobra_watcher_is_due(const cobra_watcher *watcher) {
    uint64_t early = watcher->age / EARLY_PARTS;
    uint64_t allowed = watcher->age / STEADY_PARTS + (early < HEAD_START ? early : HEAD_START);
    return (!watcher->tid || watcher->age >= watcher->deadline) && watcher->age >= LEAST_AGE &&
           watcher->spent <= allowed;
}

void cobra_watcher_start(cobra_watcher *watcher, pid_t tid, cobra_hot_counter *counters,
                         size_t count) {
    if (!cobra_watcher_is_due(watcher))
        return;
    cobra_watcher_cancel(watcher, watcher->tid); /* that of a thread which has gone to sleep */
    watcher->spent += PLAN_COST;
    cobra_watch_plan *plan = &watcher->plan;
    if (!cobra_plan_watch(&watcher->history, counters, count, plan))
        return;
    watcher->spent += SET_UP_COST + COBRA_BURST_HITS * HIT_COST;
    if (cobra_burst_start(&watcher->burst, tid, plan->counters, plan->counter_count)) {
        watcher->tid = tid;
        watcher->deadline = watcher->age + PATIENCE;
    }
}

bool cobra_watcher_drain(cobra_watcher *watcher, pid_t tid, cobra_facts *facts,
                         cobra_error *error) {
    cobra_burst *burst = &watcher->burst;
    if (watcher->tid != tid || (!cobra_burst_collect(burst) && watcher->age < watcher->deadline))
        return true;
    cobra_watcher_cancel(watcher, tid);
    return cobra_score_watch(&watcher->history, &watcher->plan, burst->hits, burst->hit_count,
                             facts, error);
}

void cobra_watcher_cancel(cobra_watcher *watcher, pid_t tid) {
    if (watcher->tid != tid)
        return;
    cobra_burst_stop(&watcher->burst);
    watcher->tid = 0;
}
