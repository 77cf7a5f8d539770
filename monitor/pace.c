/* A tick runs on cold caches, and can cost 200 microseconds however little it does. So ticks are
 * quick only around changes of phase, where they buy accuracy. */
#include "monitor/pace.h"

#include "support/saturate.h"

/* Of the hosts' CPU time, while phases stay as they are. The rest of 0.5% is for saving. */
#define CALM_BUDGET 0.004
/* The most that it spends over any length of time, beyond its credit. */
#define HURRIED_BUDGET 0.008
#define MOST_CREDIT_NS 3e6
/* One change of phase makes another likely. */
#define ALERT_NS COBRA_NS_PER_SECOND
#define ALERT_PAUSE_NS (30 * COBRA_NS_PER_MS)
/* Idle hosts are still polled as if they used this much, so that their waking is seen. */
#define FEWEST_CORES 0.33
/* Well within the time for which a reader waits. */
#define LONGEST_PAUSE_NS COBRA_NS_PER_SECOND
#define MEMORY 0.875
/* Decoding an image makes one tick costly, and says nothing about the next. */
#define GREATEST_RISE 3.0
#define FIRST_COST_NS 50000.0

static double lesser(double a, double b) {
    return a < b ? a : b;
}

static void take_in(cobra_pace *pace, double cost_ns, uint64_t wall_ns, cobra_activity activity) {
    if (pace->cost_ns == 0)
        *pace = (cobra_pace){FIRST_COST_NS, 1, MOST_CREDIT_NS, 0};
    cost_ns = lesser(cost_ns, GREATEST_RISE * pace->cost_ns);
    double used_ns = (double)activity.used_ns;
    pace->cost_ns = MEMORY * pace->cost_ns + (1 - MEMORY) * cost_ns;
    pace->cores = MEMORY * pace->cores + (1 - MEMORY) * used_ns / (double)(wall_ns + 1);
    pace->credit_ns = lesser(pace->credit_ns + HURRIED_BUDGET * used_ns - cost_ns, MOST_CREDIT_NS);
    pace->credit_ns = pace->credit_ns > 0 ? pace->credit_ns : 0;
    pace->calm_ns = activity.has_changed ? 0 : pace->calm_ns + wall_ns;
}

uint64_t cobra_pace_next(cobra_pace *pace, uint64_t cost_ns, uint64_t wall_ns,
                         cobra_activity activity) {
    take_in(pace, (double)cost_ns, wall_ns, activity);
    double cores = pace->cores > FEWEST_CORES ? pace->cores : FEWEST_CORES;
    double pause_ns = pace->cost_ns / CALM_BUDGET / cores;
    if (activity.is_in_doubt || pace->calm_ns < ALERT_NS) {
        double wanted_ns = activity.is_in_doubt ? COBRA_SHORTEST_PAUSE_NS : ALERT_PAUSE_NS;
        pause_ns = lesser(pause_ns, pace->credit_ns >= pace->cost_ns
                                        ? wanted_ns / lesser(cores, 1)
                                        : pace->cost_ns / HURRIED_BUDGET / cores);
    }
    return cobra_clamp((uint64_t)pause_ns, COBRA_SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
}
