/* Misses from hardware samples, which name their accesses outright. */
#include "analysis/misses.h"
#include "analysis/point_costs.h"

/* A line from another core costs more than one from memory, and has another cure. */
#define LEAST_COHERENCE_SHARE 0.25

static double coherence_of(const cobra_point_cost *cost) {
    return cost->coherence[COBRA_SHARING_UNKNOWN] + cost->coherence[COBRA_SHARING_TRUE] +
           cost->coherence[COBRA_SHARING_FALSE];
}

static cobra_miss_kind kind_of(const cobra_point_cost *cost) {
    double coherence = coherence_of(cost);
    if (coherence == 0 || coherence < LEAST_COHERENCE_SHARE * (coherence + cost->misses))
        return COBRA_MISS_CAPACITY;
    double truly = cost->coherence[COBRA_SHARING_TRUE];
    double falsely = cost->coherence[COBRA_SHARING_FALSE];
    if (truly == falsely)
        return COBRA_MISS_UNKNOWN;
    return truly > falsely ? COBRA_MISS_TRUE_SHARING : COBRA_MISS_FALSE_SHARING;
}

static bool has_latencies(const cobra_costs *costs) {
    for (const cobra_function_costs *f = costs->functions; f; f = f->next)
        for (uint32_t access = 0; access < f->record->function->access_count; access++)
            if (cobra_access_cost(f, access)->latency > 0)
                return true;
    return false;
}

static bool add_site(const cobra_function_costs *f, uint32_t access, bool by_latency,
                     cobra_misses *misses, cobra_error *error) {
    const cobra_point_cost *cost = cobra_access_cost(f, access);
    double executions = cobra_access_executions(f, access);
    cobra_miss_site site = {
        .record = f->record,
        .access = access,
        .kind = kind_of(cost),
        .weight = by_latency ? cost->latency : cost->misses + coherence_of(cost),
        .stall_ns = executions > 0 ? cost->time_ns / executions : 0,
    };
    return site.weight == 0 || cobra_misses_add(misses, site, error);
}

bool cobra_find_pmu_misses(const cobra_records *records, const cobra_facts *facts,
                           cobra_misses *misses, cobra_error *error) {
    cobra_costs costs;
    bool ok = cobra_gather_costs(records, facts, &costs, error);
    cobra_fact elsewhere = {.kind = COBRA_FACT_LATENCY}; /* in what an excerpt leaves out */
    bool by_latency = ok && (has_latencies(&costs) || cobra_facts_get(facts, elsewhere));
    for (const cobra_function_costs *f = costs.functions; ok && f; f = f->next)
        for (uint32_t access = 0; ok && access < f->record->function->access_count; access++)
            ok = add_site(f, access, by_latency, misses, error);
    cobra_pool_clear(&costs.pool);
    return ok;
}
