#include "profile/records.h"

#include <stdlib.h>
#include <string.h>

#include "path-numbering/numbering.h"
#include "profile/path_budget.h"
#include "profile/saturate.h"
#include "profile/sort.h"
#include "profile/store.h"

typedef struct {
    cobra_record record;
    UT_hash_handle by_name, by_id;
} indexed_record;

struct cobra_records {
    size_t count;
    indexed_record *all, *by_name, *by_id;
    cobra_path_budget budget;
    cobra_pool pool;
};

typedef struct {
    const cobra_tally_row *next, *end;
} row_queue;

/* Hands out one unit's counts, in the order of its functions. */
typedef struct {
    row_queue counters, totals, values;
    uint64_t counter, table, first_total; /* the next of each kind, and the first table's total */
    cobra_path_count *free_paths;
    cobra_value *free_values;
} dealer;

static bool has_row_before(const row_queue *rows, uint64_t major) {
    return rows->next < rows->end && rows->next->major < major;
}

static uint64_t take_count(row_queue *rows, uint64_t major) {
    return has_row_before(rows, major + 1) ? rows->next++->count : 0;
}

static void deal_paths(dealer *self, cobra_record *record) {
    record->paths = self->free_paths;
    uint64_t first = self->counter;
    self->counter += record->function->path_count;
    for (; has_row_before(&self->counters, self->counter); record->path_count++) {
        const cobra_tally_row *row = self->counters.next++;
        *self->free_paths++ = (cobra_path_count){row->major - first, row->count};
    }
}

static int heaviest_first(const void *left, const void *right) {
    const cobra_value *a = left, *b = right;
    return a->weight != b->weight ? COBRA_COMPARE(b->weight, a->weight)
                                  : COBRA_COMPARE(a->value, b->value);
}

void cobra_sort_values(cobra_value *values, size_t count) {
    qsort(values, count, sizeof *values, heaviest_first);
}

static cobra_site_counts deal_table(dealer *self) {
    cobra_value *values = self->free_values;
    cobra_site_counts site = {take_count(&self->totals, self->first_total + self->table), 0,
                              values};
    uint64_t kept = 0;
    for (self->table++; has_row_before(&self->values, self->table); site.value_count++) {
        const cobra_tally_row *row = self->values.next++;
        *self->free_values++ = (cobra_value){row->minor, row->count};
        cobra_accumulate(&kept, row->count);
    }
    cobra_sort_values(values, site.value_count);
    if (site.total < kept) /* the table was read while it changed */
        site.total = kept;
    return site;
}

static void deal_function(dealer *self, cobra_record *record, cobra_site_counts *sites) {
    const cobra_function *function = record->function;
    if (function->has_entry_counter)
        record->entries = take_count(&self->counters, self->counter++);
    deal_paths(self, record);
    for (uint32_t i = 0; i < function->site_count; i++) {
        if (cobra_site_has_table(function->sites[i].kind))
            sites[i] = deal_table(self);
        else
            sites[i].total = take_count(&self->counters, self->counter++);
    }
    record->sites = sites;
}

static bool start_dealer(dealer *self, const cobra_stored_unit *unit, cobra_pool *kept,
                         cobra_pool *scratch, cobra_error *error) {
    size_t counter_count = cobra_tally_size(&unit->counters);
    size_t value_count = cobra_tally_size(&unit->values);
    const cobra_tally_row *counters = cobra_tally_rows(&unit->counters, scratch, error);
    const cobra_tally_row *values = cobra_tally_rows(&unit->values, scratch, error);
    if (!counters || !values)
        return false;
    *self = (dealer){
        .counters = {counters, counters + counter_count},
        .totals = {counters, counters + counter_count},
        .values = {values, values + value_count},
        .first_total = unit->header.counter_count,
        .free_paths = cobra_pool_array(kept, counter_count, sizeof(cobra_path_count), error),
        .free_values = cobra_pool_array(kept, value_count, sizeof(cobra_value), error),
    };
    while (has_row_before(&self->totals, self->first_total))
        self->totals.next++;
    return self->free_paths && self->free_values;
}

static bool derive_entries(cobra_record *record, cobra_error *error) {
    const cobra_function *function = record->function;
    if (function->has_entry_counter || !record->path_count)
        return true;
    cobra_numbering *numbering = cobra_numbering_new(&function->graph, function->cut, error);
    if (!numbering)
        return false;
    for (size_t i = 0; i < record->path_count; i++)
        if (record->paths[i].id < cobra_numbering_entry_path_count(numbering))
            cobra_accumulate(&record->entries, record->paths[i].count);
    cobra_numbering_free(numbering);
    return true;
}

static bool add_record(cobra_records *records, dealer *counts, const cobra_unit *unit,
                       const cobra_function *function, cobra_error *error) {
    cobra_site_counts *sites =
        cobra_pool_array(&records->pool, function->site_count, sizeof *sites, error);
    if (!sites)
        return false;
    cobra_record *record = &records->all[records->count++].record;
    *record = (cobra_record){.unit = unit, .function = function};
    deal_function(counts, record, sites);
    return derive_entries(record, error) &&
           cobra_path_budget_charge(&records->budget, record, error);
}

static bool add_unit(cobra_records *records, const cobra_stored_unit *stored, cobra_error *error) {
    cobra_pool scratch = {0};
    dealer counts;
    bool ok = start_dealer(&counts, stored, &records->pool, &scratch, error);
    for (uint32_t i = 0; ok && i < stored->unit->function_count; i++)
        ok = add_record(records, &counts, stored->unit, &stored->unit->functions[i], error);
    cobra_pool_clear(&scratch);
    return ok;
}

static bool add_units(cobra_records *records, const cobra_unit_list *units, cobra_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < cobra_unit_list_size(units); i++)
        count += cobra_unit_list_at(units, i)->unit->function_count;
    records->all = cobra_pool_array(&records->pool, count, sizeof *records->all, error);
    bool ok = records->all;
    for (size_t i = 0; ok && i < cobra_unit_list_size(units); i++)
        ok = add_unit(records, cobra_unit_list_at(units, i), error);
    return ok;
}

/* Puts `item` before the records that have its name. */
static bool index_name(cobra_records *records, indexed_record *item) {
    const char *name = item->record.function->name;
    indexed_record *later;
    HASH_FIND(by_name, records->by_name, name, strlen(name), later);
    if (later) {
        item->record.next_of_name = &later->record;
        HASH_DELETE(by_name, records->by_name, later);
    }
    HASH_ADD_KEYPTR(by_name, records->by_name, name, strlen(name), item);
    return COBRA_HASH_ADDED(item->by_name);
}

static bool index_id(cobra_records *records, indexed_record *item) {
    const uint64_t *id = &item->record.function->id;
    if (cobra_records_with_id(records, *id))
        return true;
    HASH_ADD_KEYPTR(by_id, records->by_id, id, sizeof *id, item);
    return COBRA_HASH_ADDED(item->by_id);
}

cobra_records *cobra_records_new(const cobra_profile *profile, cobra_error *error) {
    cobra_records *records = calloc(1, sizeof *records);
    if (!records) {
        cobra_out_of_memory(error);
        return NULL;
    }
    cobra_unit_list units = {0};
    bool ok = cobra_store_sorted(profile, &units, error) && add_units(records, &units, error);
    free(units.pointers.bytes);
    for (size_t i = records->count; ok && i--;)
        ok = (index_name(records, &records->all[i]) && index_id(records, &records->all[i])) ||
             cobra_out_of_memory(error);
    if (ok)
        return records;
    cobra_records_free(records);
    return NULL;
}

void cobra_records_free(cobra_records *records) {
    if (!records)
        return;
    HASH_CLEAR(by_name, records->by_name);
    HASH_CLEAR(by_id, records->by_id);
    cobra_pool_clear(&records->pool);
    free(records);
}

size_t cobra_records_count(const cobra_records *records) {
    return records->count;
}

const cobra_record *cobra_records_at(const cobra_records *records, size_t index) {
    return &records->all[index].record;
}

const cobra_record *cobra_records_named(const cobra_records *records, const char *name) {
    indexed_record *found;
    HASH_FIND(by_name, records->by_name, name, strlen(name), found);
    return found ? &found->record : NULL;
}

const cobra_record *cobra_records_with_id(const cobra_records *records, uint64_t id) {
    indexed_record *found;
    HASH_FIND(by_id, records->by_id, &id, sizeof id, found);
    return found ? &found->record : NULL;
}
