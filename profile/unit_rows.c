#include "profile/unit_rows.h"

#include "support/saturate.h"

static cobra_tally_row *scaled_rows(const cobra_tally *tally, uint32_t period, cobra_pool *pool,
                                    size_t *count, cobra_error *error) {
    cobra_tally_row *rows = cobra_tally_rows(tally, pool, error);
    *count = cobra_tally_size(tally);
    for (size_t i = 0; rows && period > 1 && i < *count; i++)
        rows[i].count = cobra_saturating_multiply(rows[i].count, period);
    return rows;
}

static bool tally_counts(const cobra_unit_header *unit, cobra_fact_list facts,
                         cobra_tally *counters, cobra_error *error) {
    facts = cobra_facts_of_kind(facts, unit->checksum, COBRA_FACT_COUNT);
    for (size_t i = 0; i < facts.count && facts.items[i].index < unit->counter_count; i++) {
        cobra_tally_row row = {facts.items[i].index, 0, facts.items[i].count};
        if (!cobra_tally_add(counters, row, 1, error))
            return false;
    }
    return true;
}

/* Adds the samples of one kind to their tables' totals, and to `values` unless that is NULL. */
static bool tally_samples(const cobra_unit_header *unit, cobra_fact_list facts, uint32_t kind,
                          cobra_tally *counters, cobra_tally *values, cobra_error *error) {
    facts = cobra_facts_of_kind(facts, unit->checksum, kind);
    for (size_t i = 0; i < facts.count && facts.items[i].index < unit->table_count; i++) {
        cobra_fact fact = facts.items[i];
        cobra_tally_row total = {(uint64_t)unit->counter_count + fact.index, 0, fact.count};
        cobra_tally_row value = {fact.index, fact.detail, fact.count};
        if (!cobra_tally_add(counters, total, 1, error) ||
            (values && !cobra_tally_add(values, value, 1, error)))
            return false;
    }
    return true;
}

bool cobra_find_unit_rows(const cobra_stored_unit *unit, const cobra_fact_list *facts,
                          cobra_pool *pool, cobra_unit_rows *rows, cobra_error *error) {
    const cobra_unit_header *header = &unit->header;
    cobra_tally counters = {0}, values = {0};
    bool ok =
        !facts || (tally_counts(header, *facts, &counters, error) &&
                   tally_samples(header, *facts, COBRA_FACT_VALUE, &counters, &values, error) &&
                   tally_samples(header, *facts, COBRA_FACT_OTHER_VALUES, &counters, NULL, error));
    if (ok) {
        uint32_t period = unit->unit->sampling_period;
        rows->counters = scaled_rows(facts ? &counters : &unit->counters, period, pool,
                                     &rows->counter_count, error);
        rows->values =
            scaled_rows(facts ? &values : &unit->values, period, pool, &rows->value_count, error);
    }
    cobra_tally_clear(&counters);
    cobra_tally_clear(&values);
    return ok && rows->counters && rows->values;
}
