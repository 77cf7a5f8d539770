#include "cobra-opt/explain/measured.h"
#include "profile/machine.h"

#include <math.h>

void cobra_sum_events(const cobra_function_costs *costs, double sums[COBRA_ACCOUNTED_EVENTS]) {
    for (uint32_t point = 0; point < cobra_function_point_count(costs->record->function); point++)
        for (int event = 0; event < COBRA_ACCOUNTED_EVENTS; event++)
            sums[event] += costs->points[point].events[event];
}

/* The leaves keep the proportions of their estimates. If they have none, the first gets it all. */
static void set(cobra_account *account, cobra_cost first, cobra_cost last, double cycles) {
    double estimate = cobra_node_cycles(account, &(cobra_cost_node){.first = first, .last = last});
    for (cobra_cost cost = first; cost <= last; cost++) {
        account->cycles[cost] =
            cycles * (estimate > 0 ? account->cycles[cost] / estimate : cost == first);
        account->measured |= 1U << cost;
    }
}

/* Stalls that overlap are counted by several events, so their sum may exceed the cycles. */
static void fit(cobra_account *account, double total) {
    double sums[2] = {0, 0}; /* estimated, measured */
    account->cycles[COBRA_COST_UNEXPLAINED] = 0;
    for (cobra_cost cost = 0; cost < COBRA_COSTS; cost++)
        sums[account->measured >> cost & 1] += account->cycles[cost];
    double left = fmax(total - sums[1], 0);
    double factors[2] = {sums[0] > left ? left / sums[0] : 1,
                         sums[1] > total ? total / sums[1] : 1};
    for (cobra_cost cost = 0; cost < COBRA_COSTS; cost++)
        account->cycles[cost] *= factors[account->measured >> cost & 1];
    account->cycles[COBRA_COST_UNEXPLAINED] = fmax(left - sums[0], 0);
}

void cobra_measure_account(cobra_account *account, const double own[COBRA_ACCOUNTED_EVENTS],
                           const double all[COBRA_ACCOUNTED_EVENTS]) {
    if (all[COBRA_EVENT_CYCLES] == 0)
        return;
    if (all[COBRA_EVENT_INSTRUCTIONS] > 0)
        set(account, COBRA_COST_WORK, COBRA_COST_PROBES,
            own[COBRA_EVENT_INSTRUCTIONS] / COBRA_RETIRE_WIDTH);
    if (all[COBRA_EVENT_MISPREDICTIONS] > 0)
        set(account, COBRA_COST_MISPREDICTION, COBRA_COST_MISPREDICTION,
            own[COBRA_EVENT_MISPREDICTIONS] * COBRA_MISPREDICTION_CYCLES);
    if (all[COBRA_EVENT_FETCH_STALLS] > 0) /* the front end also waits while it refills */
        set(account, COBRA_COST_FETCH, COBRA_COST_FETCH,
            fmax(own[COBRA_EVENT_FETCH_STALLS] - account->cycles[COBRA_COST_MISPREDICTION] / 2, 0));
    if (all[COBRA_EVENT_STORE_STALLS] > 0)
        set(account, COBRA_COST_STORES, COBRA_COST_STORES, own[COBRA_EVENT_STORE_STALLS]);
    if (all[COBRA_EVENT_DIVIDER] > 0)
        set(account, COBRA_COST_DIVISIONS, COBRA_COST_DIVISIONS, own[COBRA_EVENT_DIVIDER]);
    double loads = own[COBRA_EVENT_LOAD_STALLS], full = own[COBRA_EVENT_FULL_BUFFERS];
    if (all[COBRA_EVENT_FULL_BUFFERS] > 0)
        set(account, COBRA_COST_BANDWIDTH, COBRA_COST_BANDWIDTH, full);
    if (all[COBRA_EVENT_LOAD_STALLS] > 0 && all[COBRA_EVENT_FULL_BUFFERS] > 0)
        set(account, COBRA_COST_MISSES, COBRA_COST_CONTENTION, fmax(loads - full, 0));
    else if (all[COBRA_EVENT_LOAD_STALLS] > 0)
        set(account, COBRA_COST_MISSES, COBRA_COST_BANDWIDTH, loads);
    fit(account, own[COBRA_EVENT_CYCLES]);
}
