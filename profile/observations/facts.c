#include "profile/observations/facts.h"

#include <stdlib.h>

#include "support/saturate.h"
#include "support/sort.h"
#include "support/sparse_hash_table.h"

typedef struct cobra_fact_cell {
    cobra_fact fact;
    UT_hash_handle hh;
} cell;

#define KEY_BYTES offsetof(cobra_fact, count)
#define MOST_STEPS_A_FACT 16

int cobra_compare_facts(const void *left, const void *right) {
    const cobra_fact *a = left, *b = right;
    if (a->unit != b->unit)
        return COBRA_COMPARE(a->unit, b->unit);
    if (a->kind != b->kind)
        return COBRA_COMPARE(a->kind, b->kind);
    return a->index != b->index ? COBRA_COMPARE(a->index, b->index)
                                : COBRA_COMPARE(a->detail, b->detail);
}

static cobra_fact *find(const cobra_facts *facts, const cobra_fact *key) {
    cell *found;
    HASH_FIND(hh, facts->cells, key, KEY_BYTES, found);
    if (found)
        return &found->fact;
    return facts->run.items
               ? bsearch(key, facts->run.items, facts->run.count, sizeof *key, cobra_compare_facts)
               : NULL;
}

static bool add_cell(cobra_facts *facts, cobra_fact fact) {
    cell *added = malloc(sizeof *added);
    if (!added)
        return false;
    added->fact = fact;
    HASH_ADD(hh, facts->cells, fact, KEY_BYTES, added);
    if (COBRA_HASH_ADDED(added->hh))
        return true;
    free(added);
    return false;
}

bool cobra_facts_add(cobra_facts *facts, cobra_fact fact, cobra_error *error) {
    if (!fact.count)
        return true;
    /* Every cell comes before the run's last fact, so a fact after that one is new. */
    if (!facts->run.count ||
        cobra_compare_facts(&fact, &facts->run.items[facts->run.count - 1]) > 0)
        return COBRA_PUSH(&facts->run, fact) || cobra_out_of_memory(error);
    cobra_fact *found = find(facts, &fact);
    if (found)
        cobra_accumulate(&found->count, fact.count);
    return found || add_cell(facts, fact) || cobra_out_of_memory(error);
}

static bool add_times(cobra_facts *facts, cobra_fact fact, uint64_t weight, cobra_error *error) {
    fact.count = cobra_saturating_multiply(fact.count, weight);
    return cobra_facts_add(facts, fact, error);
}

bool cobra_facts_add_all(cobra_facts *facts, const cobra_facts *more, uint64_t weight,
                         cobra_error *error) {
    bool ok = true;
    /* Sets of like size are walked in step, which is cheaper than a search for each fact. */
    size_t at = facts->run.count / MOST_STEPS_A_FACT <= more->run.count ? 0 : SIZE_MAX;
    for (size_t i = 0; ok && i < more->run.count; i++) {
        const cobra_fact *fact = &more->run.items[i];
        int order = 1;
        while (at < facts->run.count &&
               (order = cobra_compare_facts(&facts->run.items[at], fact)) < 0)
            at++;
        if (order)
            ok = add_times(facts, *fact, weight, error);
        else
            cobra_accumulate(&facts->run.items[at++].count,
                             cobra_saturating_multiply(fact->count, weight));
    }
    for (const cell *next = more->cells; ok && next; next = next->hh.next)
        ok = add_times(facts, next->fact, weight, error);
    return ok;
}

uint64_t cobra_facts_get(const cobra_facts *facts, cobra_fact key) {
    const cobra_fact *found = find(facts, &key);
    return found ? found->count : 0;
}

size_t cobra_facts_size(const cobra_facts *facts) {
    return facts->run.count + HASH_COUNT(facts->cells);
}

cobra_fact *cobra_facts_sorted(const cobra_facts *facts, size_t *count, cobra_error *error) {
    *count = cobra_facts_size(facts);
    cobra_fact *all = reallocarray(NULL, *count + 1, sizeof *all);
    if (!all) {
        cobra_out_of_memory(error);
        return NULL;
    }
    /* The cells are sorted at the end of the array, and the run is merged in from its start. */
    cobra_fact *loose = all + facts->run.count, *end = loose, *out = all;
    for (const cell *next = facts->cells; next; next = next->hh.next)
        *end++ = next->fact;
    qsort(loose, (size_t)(end - loose), sizeof *all, cobra_compare_facts);
    for (size_t i = 0; i < facts->run.count; i++) {
        while (loose < end && cobra_compare_facts(loose, &facts->run.items[i]) < 0)
            *out++ = *loose++;
        *out++ = facts->run.items[i];
    }
    return all;
}

static size_t count_before(cobra_fact_list list, uint64_t unit, uint64_t kind) {
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const cobra_fact *fact = &list.items[middle];
        if (fact->unit < unit || (fact->unit == unit && fact->kind < kind))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

cobra_fact_list cobra_facts_of_kind(cobra_fact_list list, uint64_t unit, uint32_t kind) {
    size_t first = count_before(list, unit, kind);
    return (cobra_fact_list){list.items + first, count_before(list, unit, kind + 1UL) - first};
}

void cobra_facts_clear(cobra_facts *facts) {
    COBRA_HASH_RELEASE(facts->cells, free);
    free(facts->run.items);
    *facts = (cobra_facts){0};
}
