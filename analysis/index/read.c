#include <stdlib.h>

#include "analysis/index/cache.h"
#include "analysis/index/index.h"
#include "analysis/index/layout.h"
#include "profile/format/tally_coding.h"
#include "profile/store.h"
#include "support/sort.h"

struct cobra_index {
    cobra_page_reader pages;
    cobra_summary summary;
    cobra_profile *excerpt;
    cobra_facts totals, loaded_totals; /* the unit is a stretch */
    cobra_facts loaded[COBRA_STRETCH_COUNT];
};

/* Its unit is a stretch. */
static cobra_fact take_fact(cobra_cursor *in) {
    cobra_fact fact = {.unit = cobra_take_below(in, COBRA_STRETCH_COUNT)};
    fact.kind = (uint32_t)cobra_take_below(in, UINT32_MAX);
    fact.index = (uint32_t)cobra_take_below(in, UINT32_MAX);
    fact.detail = cobra_take_varint(in);
    fact.count = cobra_take_varint(in);
    return fact;
}

static bool read_program(cobra_index *index, cobra_error *error) {
    cobra_cursor in;
    if (!cobra_pages_item(&index->pages, 0, &in, error))
        return false;
    const uint8_t *summary = cobra_take_bytes(&in, sizeof index->summary);
    if (summary)
        memcpy(&index->summary, summary, sizeof index->summary);
    /* LLVM gives up if it misses a cutoff. */
    for (size_t i = 0; i < COBRA_CUTOFF_COUNT; i++)
        cobra_cursor_require(&in,
                             index->summary.cutoffs[i].parts_per_million == cobra_cutoff_shares[i]);
    cobra_observations *observations = &index->excerpt->observations;
    observations->phase_count = (uint32_t)cobra_take_below(&in, COBRA_MOST_PHASES + 1);
    for (uint32_t id = 0; id < observations->phase_count; id++)
        observations->phases[id].cpu_ns = cobra_take_varint(&in);
    for (uint64_t left = cobra_take_varint(&in); left-- && !in.failed;)
        if (!cobra_facts_add(&index->totals, take_fact(&in), error))
            return false;
    return cobra_index_require(!in.failed, error);
}

cobra_index *cobra_index_open(const char *path, bool afresh, cobra_error *error) {
    cobra_index *index = calloc(1, sizeof *index);
    if (!index) {
        cobra_out_of_memory(error);
        return NULL;
    }
    index->excerpt = cobra_profile_new(error);
    if (index->excerpt && cobra_find_index(&index->pages, path, afresh, error) &&
        cobra_pages_open(&index->pages, error) && read_program(index, error)) {
        index->excerpt->is_excerpt = true;
        return index;
    }
    cobra_index_close(index);
    return NULL;
}

void cobra_index_close(cobra_index *index) {
    if (!index)
        return;
    cobra_pages_close(&index->pages);
    cobra_profile_free(index->excerpt);
    cobra_facts_clear(&index->totals);
    cobra_facts_clear(&index->loaded_totals);
    for (size_t stretch = 0; stretch < COBRA_STRETCH_COUNT; stretch++)
        cobra_facts_clear(&index->loaded[stretch]);
    free(index);
}

const cobra_summary *cobra_index_summary(const cobra_index *index) {
    return &index->summary;
}

static const char *take_text(cobra_cursor *in) {
    return (const char *)cobra_take_bytes(
        in, strnlen((const char *)in->next, cobra_cursor_left(in)) + 1);
}

static bool visit_file(cobra_cursor *in, uint64_t key, cobra_file_visitor *visit, void *context,
                       cobra_error *error) {
    cobra_listed_file file = {.path = take_text(in)};
    if (!file.path || cobra_file_key(file.path) != key) /* an item whose key ends alike */
        return true;
    file.module_name = take_text(in);
    file.is_selected = cobra_take_below(in, 2);
    file.function_count =
        cobra_take_below(in, cobra_cursor_left(in) / sizeof(cobra_absorbed_function) + 1);
    cobra_listed_function *functions = calloc(file.function_count + 1, sizeof *functions);
    if (!functions)
        return cobra_out_of_memory(error);
    for (cobra_listed_function *f = functions; f < functions + file.function_count; f++) {
        f->name_hash = (uint32_t)cobra_take_fixed(in, sizeof f->name_hash);
        f->source_hash = (uint32_t)cobra_take_fixed(in, sizeof f->source_hash);
        f->role = (cobra_role)cobra_take_below(in, COBRA_ROLE_EXTERNAL + 1);
        f->place = f->role == COBRA_ROLE_ABSORBED ? 0 : cobra_take_varint(in);
    }
    file.functions = functions;
    if (!in->failed)
        visit(context, &file);
    free(functions);
    return cobra_index_require(!in->failed, error);
}

bool cobra_index_visit_files(cobra_index *index, const char *path, cobra_file_visitor *visit,
                             void *context, cobra_error *error) {
    cobra_places places = {0};
    uint64_t key = cobra_file_key(path);
    bool ok = cobra_pages_find(&index->pages, key, &places, error);
    for (size_t i = 0; ok && i < places.count; i++) {
        cobra_cursor in;
        ok = cobra_pages_item(&index->pages, places.items[i], &in, error) &&
             visit_file(&in, key, visit, context, error);
    }
    free(places.items);
    return ok;
}

bool cobra_index_find_body(cobra_index *index, const char *name, uint32_t source_hash,
                           cobra_places *places, cobra_error *error) {
    return cobra_pages_find(&index->pages, cobra_body_key(name, source_hash), places, error);
}

bool cobra_index_find_target(cobra_index *index, uint64_t id, cobra_places *places,
                             cobra_error *error) {
    return cobra_pages_find(&index->pages, cobra_target_key(id), places, error);
}

static bool load_facts(cobra_index *index, cobra_cursor *in, uint64_t unit, cobra_error *error) {
    for (uint64_t left = cobra_take_varint(in); left-- && !in->failed;) {
        cobra_fact fact = take_fact(in), total = cobra_total_of(fact);
        total.unit = fact.unit;
        fact.unit = unit;
        if (!cobra_facts_add(&index->loaded[total.unit], fact, error) ||
            !cobra_facts_add(&index->loaded_totals, total, error))
            return false;
    }
    return true;
}

static bool load_function(cobra_index *index, cobra_cursor *in, cobra_error *error) {
    uint64_t size = cobra_take_varint(in);
    const uint8_t *description = cobra_take_bytes(in, size);
    if (!description)
        return cobra_index_require(false, error);
    if (cobra_find_unit(index->excerpt, description, size))
        return true;
    cobra_stored_unit *unit = cobra_hold_unit(index->excerpt, description, size, error);
    if (!unit)
        return false;
    uint64_t tables = unit->header.table_count;
    unit->is_left_out = cobra_take_below(in, 2);
    return cobra_take_tally(in, &unit->counters, unit->header.counter_count + tables, false, 1,
                            error) &&
           cobra_take_tally(in, &unit->values, tables, true, 1, error) &&
           cobra_take_tally(in, &index->excerpt->cells, UINT64_MAX, true, 1, error) &&
           load_facts(index, in, unit->header.checksum, error) &&
           cobra_index_require(!in->failed, error);
}

static int by_place(const void *left, const void *right) {
    return COBRA_COMPARE(*(const cobra_place *)left, *(const cobra_place *)right);
}

bool cobra_index_load(cobra_index *index, cobra_places *places, cobra_error *error) {
    COBRA_SORT(places, by_place); /* so that each page is unpacked once */
    size_t count = places->count;
    places->count = 0;
    bool ok = !places->failed || cobra_out_of_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        cobra_cursor in;
        ok = cobra_pages_item(&index->pages, places->items[i], &in, error) &&
             load_function(index, &in, error);
    }
    return ok;
}

/* Facts are added in order, as they come from a file, and those of unit 0 are the first. */
static bool fill_stretch(cobra_index *index, uint64_t stretch, cobra_fact_list totals,
                         cobra_error *error) {
    cobra_facts *facts = cobra_facts_of_stretch(&index->excerpt->observations, stretch);
    cobra_facts_clear(facts);
    bool ok = true;
    for (size_t i = 0; ok && i < totals.count; i++) {
        cobra_fact rest = totals.items[i];
        if (rest.unit != stretch)
            continue;
        uint64_t loaded = cobra_facts_get(&index->loaded_totals, rest);
        rest.count -= loaded < rest.count ? loaded : rest.count;
        rest.unit = 0;
        ok = cobra_facts_add(facts, rest, error);
    }
    size_t count;
    cobra_fact *sorted = cobra_facts_sorted(&index->loaded[stretch], &count, error);
    for (size_t i = 0; ok && sorted && i < count; i++)
        ok = cobra_facts_add(facts, sorted[i], error);
    free(sorted);
    return ok && sorted;
}

cobra_profile *cobra_index_excerpt(cobra_index *index, cobra_error *error) {
    size_t count;
    cobra_fact *totals = cobra_facts_sorted(&index->totals, &count, error);
    bool ok = totals;
    for (uint64_t stretch = 0; ok && stretch < COBRA_STRETCH_COUNT; stretch++)
        ok = fill_stretch(index, stretch, (cobra_fact_list){totals, count}, error);
    free(totals);
    return ok ? index->excerpt : NULL;
}
