#include "cobra-opt/relink/profiler.h"

#include <stdlib.h>
#include <xxhash.h>

#include "support/saturate.h"

/* With fewer, the shares are noise. */
enum { FEWEST_PATHS = 1000, FEWEST_CLOCK_SAMPLES = 8 };

/* Calls a second of CPU time. A function that counts work is not inlined and passes its slot, which
 * at the most costs a few tenths of a percent. At the least, a trial's window sees some. */
#define MOST_CALL_RATE 1e6
#define LEAST_CALL_RATE 200.0

/* Each takes at most this part of what is left, so that several kinds of work are counted. */
enum { MOST_COUNTED_FUNCTIONS = 16, PARTS_OF_RATE = 4 };

static uint32_t key_of(const cobra_record *record, uint64_t index) {
    return (uint32_t)XXH3_64bits_withSeed(&index, sizeof index, record->function->id);
}

static uint32_t share_of(uint64_t part, uint64_t whole) {
    return (uint32_t)((double)(part < whole ? part : whole) / (double)whole * COBRA_WHOLE_SHARE);
}

static bool tells_phase(const cobra_record *record, uint32_t site) {
    uint32_t kind = record->function->sites[site].kind;
    return record->sites[site].value_count &&
           (kind == COBRA_SITE_CALL_TARGET || kind == COBRA_SITE_MEMORY_SIZE ||
            kind == COBRA_SITE_DIVISOR);
}

typedef struct {
    uint64_t paths, values;
} totals;

static void add_up(const cobra_record *record, totals *sum) {
    for (size_t i = 0; i < record->path_count; i++)
        sum->paths += record->paths[i].count;
    for (uint32_t i = 0; i < record->function->site_count; i++)
        sum->values += tells_phase(record, i) ? record->sites[i].total : 0;
}

static void offer(const cobra_record *record, totals sum, cobra_signature *signature) {
    for (size_t i = 0; i < record->path_count; i++) {
        cobra_hot_path path = {key_of(record, record->paths[i].id),
                               share_of(record->paths[i].count, sum.paths)};
        if (!cobra_signature_path(signature, path.key))
            cobra_signature_offer_path(signature, path);
    }
    for (uint32_t i = 0; i < record->function->site_count; i++) {
        const cobra_site_counts *site = &record->sites[i];
        if (tells_phase(record, i) && !cobra_signature_value(signature, key_of(record, i)))
            cobra_signature_offer_value(
                signature, (cobra_hot_value){site->values[0].value, key_of(record, i),
                                             share_of(site->total, sum.values),
                                             share_of(site->values[0].weight, site->total), 0});
    }
}

/* By the samples in the counting version alone, as the rest of the program counts no paths. */
static bool find_cost(const cobra_facts *facts, uint64_t paths, uint32_t *cost_ps,
                      cobra_error *error) {
    size_t count;
    cobra_fact *all = cobra_facts_sorted(facts, &count, error);
    if (!all)
        return false;
    uint64_t time_ns = 0;
    for (size_t i = 0; i < count; i++)
        time_ns += all[i].kind == COBRA_FACT_TIME ? all[i].count : 0;
    if (time_ns >= FEWEST_CLOCK_SAMPLES * COBRA_NS_PER_MS)
        *cost_ps = (uint32_t)cobra_clamp(time_ns * 1000 / paths, 1, UINT32_MAX);
    free(all);
    return true;
}

bool cobra_sign_bursts(const cobra_profiler *profiler, const cobra_bursts_seen *seen,
                       cobra_signature *signature, cobra_error *error) {
    *signature = (cobra_signature){0};
    cobra_records *records = cobra_records_from_facts(profiler->blank, &seen->facts, error);
    if (!records)
        return false;
    totals sum = {0, 0};
    for (size_t i = 0; i < cobra_records_count(records); i++)
        add_up(cobra_records_at(records, i), &sum);
    for (size_t i = 0; i < cobra_records_count(records) && sum.paths >= FEWEST_PATHS; i++)
        offer(cobra_records_at(records, i), sum, signature);
    cobra_records_free(records);
    return !signature->path_count || find_cost(&seen->facts, sum.paths, &signature->cost_ps, error);
}

static bool find_rates(const cobra_profiler *profiler, const cobra_bursts_seen *seen, double *rates,
                       bool *has_loops, cobra_error *error) {
    cobra_records *records = cobra_records_from_facts(profiler->blank, &seen->facts, error);
    if (!records)
        return false;
    for (size_t i = 0; i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        uint32_t index = cobra_profiler_entry_of(profiler, record->function);
        if (index == COBRA_NO_REGION)
            continue;
        const cobra_version_entry *entry = &profiler->version->entries[index];
        if (entry->work_counters[COBRA_SIDE_BASE])
            *has_loops |= record->path_count > 0;
        else if (entry->counts_calls)
            rates[index] =
                (double)record->entries * COBRA_NS_PER_SECOND / (double)(seen->time_ns + 1);
    }
    cobra_records_free(records);
    return true;
}

/* The entry with the highest rate below `limit`, or with the lowest from there on. */
static uint32_t nearest_rate(const double *rates, double limit, bool is_below) {
    uint32_t best = COBRA_NO_REGION;
    for (uint32_t i = 0; i < COBRA_MOST_REGIONS; i++)
        if (rates[i] > 0 && (rates[i] < limit) == is_below &&
            (best == COBRA_NO_REGION || (rates[i] > rates[best]) == is_below))
            best = i;
    return best;
}

bool cobra_choose_work_counters(const cobra_profiler *profiler, const cobra_bursts_seen *seen,
                                bool counts_work[COBRA_MOST_REGIONS], cobra_error *error) {
    double rates[COBRA_MOST_REGIONS] = {0}, spent = 0;
    bool has_loops = false;
    if (!find_rates(profiler, seen, rates, &has_loops, error))
        return false;
    for (int chosen = 0; chosen < MOST_COUNTED_FUNCTIONS; chosen++) {
        uint32_t next = nearest_rate(rates, (MOST_CALL_RATE - spent) / PARTS_OF_RATE, true);
        if (next == COBRA_NO_REGION)
            break;
        counts_work[next] = true;
        spent += rates[next];
        rates[next] = 0;
    }
    uint32_t costly = nearest_rate(rates, LEAST_CALL_RATE, false);
    if (spent < LEAST_CALL_RATE && !has_loops && costly != COBRA_NO_REGION)
        counts_work[costly] = true;
    return true;
}
