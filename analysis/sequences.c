#include "analysis/sequences.h"

#include <stdlib.h>
#include <string.h>

#include "path-numbering/cyclic.h"
#include "path-numbering/forest.h"
#include "path-numbering/numbering.h"
#include "profile/format/format_limits.h"
#include "profile/listed_paths.h"
#include "support/saturate.h"
#include "support/sort.h"
#include "support/vector.h"

typedef struct {
    cobra_sequences *found;
    COBRA_VECTOR(cobra_sequence_count) counted;
    uint64_t steps, recorded;
    bool ok;
    cobra_error *error;
} gatherer;

static void add(void *context, cobra_sequence paths, uint64_t count) {
    gatherer *self = context;
    self->steps += paths.length;
    self->ok = self->ok && cobra_check_limit(self->steps, COBRA_MAX_SEQUENCE_STEPS,
                                             "paths in one function's sequences", self->error);
    uint32_t *ids =
        self->ok ? cobra_pool_array(&self->found->pool, paths.length, sizeof *ids, self->error)
                 : NULL;
    self->ok = ids;
    if (!ids)
        return;
    memcpy(ids, paths.ids, paths.length * sizeof *ids);
    COBRA_PUSH(&self->counted, {{paths.length, ids}, count});
}

static void add_single_paths(gatherer *self, const cobra_record *record) {
    for (size_t i = 0; i < record->path_count; i++)
        add(self, (cobra_sequence){1, &(uint32_t){record->paths[i].id}}, record->paths[i].count);
}

static bool are_below(const uint32_t *numbers, size_t count, uint64_t bound) {
    while (count && numbers[count - 1] < bound)
        count--;
    return !count;
}

/* A window's words are counted oldest first. */
static void add_runs(gatherer *self, const cobra_function *function, const cobra_word_list *lists,
                     size_t count) {
    cobra_window window = cobra_window_for(function->path_count, function->run_length);
    cobra_forest_leaf *leaves = calloc(count + 1, sizeof *leaves);
    size_t leaf_count = 0;
    self->ok = leaves || cobra_out_of_memory(self->error);
    for (size_t i = 0; leaves && i < count; i++) {
        if (lists[i].length != window.word_count)
            continue;
        uint64_t words[COBRA_LONGEST_RUN];
        for (size_t word = 0, at = i; word < window.word_count; at = lists[at].before)
            words[word++] = lists[at].word;
        leaves[leaf_count] = cobra_forest_leaf_of(&window, words, lists[i].count);
        if (are_below(leaves[leaf_count].digits, window.length, function->path_count + 1UL)) {
            cobra_accumulate(&self->recorded, lists[i].count);
            leaf_count++;
        }
    }
    cobra_forest_walk(leaves, leaf_count, add, self);
    free(leaves);
}

static void add_call(gatherer *self, const cobra_function *function, const cobra_word_list *lists,
                     size_t last) {
    cobra_cyclic_code code = cobra_cyclic_code_for(function->path_count);
    size_t room = lists[last].length * COBRA_CYCLIC_MOST_IDS, start = room;
    uint32_t *ids = malloc(room * sizeof *ids), part[COBRA_CYCLIC_MOST_IDS];
    self->ok = ids || cobra_out_of_memory(self->error);
    for (size_t left = lists[last].length, at = last; ids && left--; at = lists[at].before) {
        uint32_t count = cobra_cyclic_decode(&code, lists[at].word, part);
        memcpy(ids + (start -= count), part, count * sizeof *ids);
    }
    self->steps += lists[last].length; /* words that hold nothing take time too */
    if (ids && start < room && are_below(ids + start, room - start, function->path_count)) {
        add(self, (cobra_sequence){(uint32_t)(room - start), ids + start}, lists[last].count);
        cobra_accumulate(&self->recorded, lists[last].count);
    }
    free(ids);
}

/* Adds up the paths that ran, or only those that end a call. */
static uint64_t completed(gatherer *self, const cobra_record *record) {
    const cobra_function *function = record->function;
    cobra_numbering *numbering = cobra_numbering_new(&function->graph, function->cut, self->error);
    uint64_t total = 0;
    self->ok &= numbering != NULL;
    for (size_t i = 0; numbering && i < record->path_count; i++)
        if (function->kind == COBRA_PATHS_RUNS ||
            !cobra_numbering_decode(numbering, record->paths[i].id).ends_in_cut)
            cobra_accumulate(&total, record->paths[i].count);
    cobra_numbering_free(numbering);
    return total;
}

static void add_from_cells(gatherer *self, const cobra_record *record) {
    const cobra_function *function = record->function;
    cobra_word_lists lists = {0};
    self->ok = cobra_cells_unfold(record->cells, record->root, &lists, self->error);
    if (self->ok && function->kind == COBRA_PATHS_RUNS)
        add_runs(self, function, lists.items, lists.count);
    for (size_t i = 0; self->ok && function->kind == COBRA_PATHS_CYCLIC && i < lists.count; i++)
        if (lists.items[i].word & COBRA_CYCLIC_LAST)
            add_call(self, function, lists.items, i);
    free(lists.items);
}

static void add_selected(gatherer *self, const cobra_record *record) {
    for (uint32_t slot = 0; slot < record->function->listed_count; slot++) {
        cobra_sequence listed = record->function->listed[slot];
        uint64_t count = listed.length > 1 ? cobra_selected_count(record, listed) : 0;
        if (count)
            add(self, listed, count);
    }
}

static void add_record(gatherer *self, const cobra_record *record) {
    const cobra_function *function = record->function;
    if (function->kind == COBRA_PATHS_SELECTED) {
        add_selected(self, record);
        return;
    }
    uint64_t total = completed(self, record);
    bool has_cells = cobra_function_counts_sequences(function);
    self->recorded = has_cells ? 0 : total;
    if (self->ok && has_cells)
        add_from_cells(self, record);
    if (!has_cells || function->kind == COBRA_PATHS_RUNS)
        add_single_paths(self, record);
    cobra_accumulate(&self->found->total, total);
    cobra_accumulate(&self->found->dropped, total > self->recorded ? total - self->recorded : 0);
}

static int by_paths(const void *left, const void *right) {
    const cobra_sequence *a = left, *b = right;
    if (a->length != b->length)
        return COBRA_COMPARE(b->length, a->length);
    return memcmp(a->ids, b->ids, a->length * sizeof *a->ids);
}

static int most_frequent_first(const void *left, const void *right) {
    const cobra_sequence_count *a = left, *b = right;
    return a->count != b->count ? COBRA_COMPARE(b->count, a->count) : by_paths(a, b);
}

static void sum_equal_items(cobra_sequences *found, size_t count) {
    cobra_sequence_count *items = found->items;
    qsort(items, count, sizeof *items, by_paths);
    for (size_t i = 0; i < count; i++) {
        if (found->count && !by_paths(&items[found->count - 1], &items[i]))
            cobra_accumulate(&items[found->count - 1].count, items[i].count);
        else
            items[found->count++] = items[i];
    }
    qsort(items, found->count, sizeof *items, most_frequent_first);
}

bool cobra_sequences_find(cobra_sequences *found, const cobra_record *const *copies, size_t count,
                          cobra_error *error) {
    *found = (cobra_sequences){0};
    gatherer self = {.found = found, .ok = true, .error = error};
    for (size_t i = 0; self.ok && i < count; i++) {
        /* Copies of an inline function may come from files that were built differently. */
        cobra_path_kind kind = copies[i]->function->kind;
        if (copies[i]->is_left_out || !cobra_path_kind_has_sequences(kind) ||
            (found->kind && found->kind != kind))
            continue;
        found->kind = kind;
        add_record(&self, copies[i]);
    }
    found->items = self.counted.items;
    if (self.counted.failed)
        return cobra_out_of_memory(error);
    if (self.ok && found->items)
        sum_equal_items(found, self.counted.count);
    return self.ok;
}

void cobra_sequences_clear(cobra_sequences *found) {
    free(found->items);
    cobra_pool_clear(&found->pool);
    *found = (cobra_sequences){0};
}
