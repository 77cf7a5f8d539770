/* Misses from the memory model: those of the last-level cache that no prefetcher hides, and lines
 * taken from another thread. */
#include "analysis/memory_model.h"
#include "profile/machine.h"

/* Hardware prefetchers follow strides up to about this, and stay within a page. */
#define LONGEST_PREFETCHED_STRIDE (COBRA_PAGE_BYTES / 2)

/* The executions that no steady stride leads to. Only these can stall, however few they are: a
 * probe of a hash table misses on its jump, and not on the steps that follow. */
static double jumps_of(const cobra_modelled_program *model, const cobra_record *record,
                       uint32_t access, double executions) {
    cobra_fact_list strides = cobra_model_facts(model, record, access, COBRA_FACT_STRIDE);
    double steady = 0;
    for (size_t i = 0; i < strides.count; i++) {
        int64_t stride = (int64_t)strides.items[i].detail;
        if (stride >= -LONGEST_PREFETCHED_STRIDE && stride <= LONGEST_PREFETCHED_STRIDE)
            steady += (double)strides.items[i].count;
    }
    return executions > steady ? executions - steady : 0;
}

static bool add_site(const cobra_modelled_program *model, const cobra_record *record,
                     uint32_t access, cobra_misses *misses, cobra_error *error) {
    if (!cobra_model_facts(model, record, access, COBRA_FACT_ACCESSES).count &&
        !cobra_model_facts(model, record, access, COBRA_FACT_SHARING).count)
        return true;
    cobra_modelled_access seen;
    cobra_model_access(model, record, access, &seen);
    double capacity = cobra_reuses_total(&seen.reuses) *
                      cobra_statstack_miss_ratio(&model->stack, &seen.reuses, model->cache_bytes);
    double jumps = jumps_of(model, record, access, seen.executions);
    capacity = capacity < jumps ? capacity : jumps;
    double truly = seen.sharing[COBRA_SHARING_TRUE], falsely = seen.sharing[COBRA_SHARING_FALSE];
    cobra_miss_site site = {.record = record,
                            .access = access,
                            .kind = capacity > truly + falsely ? COBRA_MISS_CAPACITY
                                    : falsely > truly          ? COBRA_MISS_FALSE_SHARING
                                                               : COBRA_MISS_TRUE_SHARING,
                            .weight = capacity + truly + falsely};
    return site.weight == 0 || cobra_misses_add(misses, site, error);
}

bool cobra_find_model_misses(const cobra_records *records, const cobra_facts *facts,
                             cobra_misses *misses, cobra_error *error) {
    cobra_modelled_program model;
    bool ok = cobra_model_open(&model, facts, error);
    for (size_t i = 0; ok && i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        for (uint32_t access = 0; ok && access < record->function->access_count; access++)
            ok = add_site(&model, record, access, misses, error);
    }
    cobra_model_close(&model);
    return ok;
}
