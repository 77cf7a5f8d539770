#include "monitor/values.h"

#include <stdlib.h>

#include "support/sort.h"

/* Fewer samples of a site can all be alike by chance. */
#define FEWEST_SAMPLES 4
/* Among this many samples of a site, a value that comes once is not worth a fact. */
#define SAMPLES_TO_DISMISS 8
/* No thread takes this many between polls, unless its block is damaged. */
#define MOST_NEW_SAMPLES (UINT64_C(1) << 32)

typedef struct cobra_value_sample sample;

void cobra_value_samples_gather(cobra_value_samples *values, cobra_watched_block *block) {
    uint64_t end = __atomic_load_n(&block->tail->values.count, __ATOMIC_ACQUIRE);
    uint64_t fresh = end - block->seen_values;
    block->seen_values = end;
    int ring = 0, shift = 0;
    for (; ring + 1 < COBRA_VALUE_RINGS && fresh >> shift > COBRA_VALUE_RING_SIZE; ring++)
        shift += COBRA_VALUE_RING_SHIFT;
    uint64_t count = (end >> shift) - ((end - fresh) >> shift);
    count = count < COBRA_VALUE_RING_SIZE ? count : COBRA_VALUE_RING_SIZE;
    for (uint64_t i = 0; i < count && fresh < MOST_NEW_SAMPLES; i++) {
        cobra_recent_value recent =
            block->tail->values.rings[ring][((end >> shift) - i) % COBRA_VALUE_RING_SIZE];
        if (recent.table < block->image->table_count && values->count < COBRA_MOST_VALUE_SAMPLES)
            values->samples[values->count++] =
                (sample){block->image, recent, (fresh + count / 2) / count};
    }
}

static int by_site(const sample *a, const sample *b) {
    return a->image != b->image ? COBRA_COMPARE(a->image->key, b->image->key)
                                : COBRA_COMPARE(a->recent.table, b->recent.table);
}

static int by_site_and_value(const void *left, const void *right) {
    const sample *a = left, *b = right;
    int order = by_site(a, b);
    return order ? order : COBRA_COMPARE(a->recent.value, b->recent.value);
}

/* Returns how many of the samples, from the first on, have its value. */
static size_t file_value(const sample *samples, size_t left, size_t site_count,
                         const cobra_known_unit *unit, cobra_facts *facts) {
    cobra_fact fact = {unit->checksum, COBRA_FACT_VALUE,
                       (uint32_t)(samples->recent.table - unit->first_table), samples->recent.value,
                       0};
    size_t count = 0;
    for (; count < left && samples[count].recent.value == fact.detail; count++)
        fact.count += samples[count].weight;
    if (!samples->recent.is_known || (count == 1 && site_count >= SAMPLES_TO_DISMISS)) {
        fact.kind = COBRA_FACT_OTHER_VALUES;
        fact.detail = 0;
    }
    cobra_error error;
    cobra_facts_add(facts, fact, &error);
    return count;
}

static void sum_up_site(const sample *samples, size_t count, size_t total,
                        cobra_signature *signature, cobra_facts *facts) {
    uint32_t table = samples->recent.table;
    const cobra_known_function *owner = cobra_image_table_owner(samples->image, table);
    cobra_hot_value hot = {.key = cobra_known_function_key(owner, table - owner->first_table),
                           .share = (uint32_t)(COBRA_WHOLE_SHARE * (uint64_t)count / total)};
    size_t most = 0;
    for (size_t first = 0, alike; first < count; first += alike) {
        alike = file_value(samples + first, count - first, count, owner->unit, facts);
        if (alike > most) {
            most = alike;
            hot.value = samples[first].recent.value;
        }
    }
    hot.purity = (uint32_t)(COBRA_WHOLE_SHARE * (uint64_t)most / count);
    if (count >= FEWEST_SAMPLES && !cobra_signature_value(signature, hot.key))
        cobra_signature_offer_value(signature, hot);
}

void cobra_value_samples_drain(cobra_value_samples *values, cobra_signature *signature,
                               cobra_facts *facts) {
    sample *samples = values->samples;
    qsort(samples, values->count, sizeof *samples, by_site_and_value);
    for (size_t first = 0, end = 0; first < values->count; first = end) {
        while (end < values->count && !by_site(&samples[first], &samples[end]))
            end++;
        sum_up_site(samples + first, end - first, values->count, signature, facts);
    }
    values->count = 0;
}
