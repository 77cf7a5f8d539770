#include "profile/misses.h"

#include <stdlib.h>

#include "profile/sort.h"

bool cobra_misses_add(cobra_misses *misses, cobra_miss_site site, cobra_error *error) {
    size_t count = misses->site_count;
    if (!(count & (count - 1))) { /* the array is full at each power of two */
        cobra_miss_site *sites = reallocarray(misses->sites, count ? 2 * count : 1, sizeof site);
        if (!sites)
            return cobra_out_of_memory(error);
        misses->sites = sites;
    }
    misses->sites[misses->site_count++] = site;
    return true;
}

static cobra_miss_source best_source(const cobra_facts *facts) {
    cobra_miss_source source = COBRA_SOURCE_PMU;
    while (source != COBRA_SOURCE_NONE &&
           !cobra_facts_get(facts, (cobra_fact){.kind = COBRA_FACT_SAMPLES, .detail = source}))
        source--;
    return source;
}

static bool find_sites(const cobra_records *records, const cobra_facts *facts, cobra_misses *misses,
                       cobra_error *error) {
    switch (misses->source) {
    case COBRA_SOURCE_PMU:
        return cobra_find_pmu_misses(records, facts, misses, error);
    case COBRA_SOURCE_MODEL:
        return cobra_find_model_misses(records, facts, misses, error);
    case COBRA_SOURCE_TIMER:
        return cobra_find_timer_misses(records, facts, misses, error);
    default:
        return true;
    }
}

static int compare_sites(const void *left, const void *right) {
    const cobra_miss_site *a = left, *b = right;
    if (a->weight != b->weight)
        return COBRA_COMPARE(b->weight, a->weight);
    if (a->record->unit_checksum != b->record->unit_checksum)
        return COBRA_COMPARE(a->record->unit_checksum, b->record->unit_checksum);
    if (a->record != b->record)
        return COBRA_COMPARE(a->record->first_point, b->record->first_point);
    return COBRA_COMPARE(a->access, b->access);
}

bool cobra_find_misses(const cobra_records *records, const cobra_facts *facts, cobra_misses *misses,
                       cobra_error *error) {
    *misses = (cobra_misses){.source = best_source(facts)};
    if (!find_sites(records, facts, misses, error)) {
        free(misses->sites);
        *misses = (cobra_misses){0};
        return false;
    }
    double total = 0;
    for (size_t i = 0; i < misses->site_count; i++)
        total += misses->sites[i].weight;
    for (size_t i = 0; i < misses->site_count; i++)
        misses->sites[i].share = total > 0 ? misses->sites[i].weight / total : 0;
    if (misses->site_count)
        qsort(misses->sites, misses->site_count, sizeof *misses->sites, compare_sites);
    return true;
}
