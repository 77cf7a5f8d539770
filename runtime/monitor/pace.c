#include "runtime/monitor/pace.h"

/* The rest of 0.5% is for saving, and for work that is done once. */
#define BUDGET 0.004
/* Idle hosts are still polled as if they used this much, so that their waking is seen. */
#define FEWEST_CORES 0.25
/* Well within the time for which a reader waits. */
#define LONGEST_PAUSE_NS COBRA_NS_PER_SECOND
#define MEMORY 0.875
/* Decoding an image makes one tick costly, and says nothing about the next. */
#define GREATEST_RISE 3.0
#define FIRST_COST_NS 30000.0

uint64_t cobra_pace_next(cobra_pace *pace, uint64_t cost_ns, uint64_t wall_ns, uint64_t used_ns) {
    if (pace->cost_ns == 0)
        *pace = (cobra_pace){FIRST_COST_NS, 1};
    double most = GREATEST_RISE * pace->cost_ns;
    double cost = (double)cost_ns < most ? (double)cost_ns : most;
    pace->cost_ns = MEMORY * pace->cost_ns + (1 - MEMORY) * cost;
    pace->cores = MEMORY * pace->cores + (1 - MEMORY) * (double)used_ns / (double)(wall_ns + 1);
    double cores = pace->cores > FEWEST_CORES ? pace->cores : FEWEST_CORES;
    return cobra_clamp((uint64_t)(pace->cost_ns / BUDGET / cores), COBRA_SHORTEST_PAUSE_NS,
                       LONGEST_PAUSE_NS);
}
