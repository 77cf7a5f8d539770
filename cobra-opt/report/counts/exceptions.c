#include "cobra-opt/report/counts/sections.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/report/output/json.h"
#include "cobra-opt/report/output/print.h"
#include "profile/format/format_limits.h"
#include "support/saturate.h"
#include "support/sort.h"

typedef const cobra_record *record_ref;

/* The record is NULL for code that is not counted. */
typedef struct {
    record_ref record;
    uint32_t line; /* or zero */
    bool catches;
} place;

typedef struct {
    cobra_word_lists lists;
    size_t record_count, count;
    record_ref *by_root;
    const cobra_word_list **caught; /* most frequent first */
    uint64_t total, dropped;
} exception_paths;

static int by_root(const void *left, const void *right) {
    return COBRA_COMPARE((*(const record_ref *)left)->root, (*(const record_ref *)right)->root);
}

static int holds_word(const void *key, const void *item) {
    uint64_t word = *(const uint64_t *)key, root = (*(const record_ref *)item)->root;
    return word < root ? -1 : word - root >= 2 * COBRA_PLACE_CATCHES;
}

static place place_of(const exception_paths *self, uint64_t word) {
    const record_ref *found =
        bsearch(&word, self->by_root, self->record_count, sizeof(record_ref), holds_word);
    if (!found)
        return (place){0};
    uint64_t line = word - (*found)->root;
    return (place){*found, line % COBRA_PLACE_CATCHES, line >= COBRA_PLACE_CATCHES};
}

static int most_frequent_first(const void *left, const void *right) {
    const cobra_word_list *a = *(const cobra_word_list *const *)left;
    const cobra_word_list *b = *(const cobra_word_list *const *)right;
    return a->count != b->count ? COBRA_COMPARE(b->count, a->count) : COBRA_COMPARE(a, b);
}

static bool find_paths(exception_paths *self, const cobra_records *records, cobra_error *error) {
    *self = (exception_paths){.record_count = cobra_records_count(records)};
    if (self->record_count && !cobra_cells_unfold(cobra_records_at(records, 0)->cells,
                                                  COBRA_EXCEPTIONS_ROOT, &self->lists, error))
        return false;
    const cobra_word_list *lists = self->lists.items;
    size_t list_count = self->lists.count;
    if (!list_count)
        return true;
    self->by_root = xcalloc(self->record_count, sizeof(record_ref));
    for (size_t i = 0; i < self->record_count; i++)
        self->by_root[i] = cobra_records_at(records, i);
    qsort(self->by_root, self->record_count, sizeof(record_ref), by_root);
    self->caught = xcalloc(list_count, sizeof(const cobra_word_list *));
    uint64_t recorded = 0, steps = 0;
    for (const cobra_word_list *list = lists; list < lists + list_count; list++) {
        if (list->length == 1 && list->word == COBRA_ALL_CATCHES)
            self->total = list->count;
        if (place_of(self, list->word).catches) {
            self->caught[self->count++] = list;
            cobra_accumulate(&recorded, list->count);
            steps += list->length;
        }
    }
    self->total = self->total > recorded ? self->total : recorded;
    self->dropped = self->total - recorded;
    qsort(self->caught, self->count, sizeof(const cobra_word_list *), most_frequent_first);
    return cobra_check_limit(steps, COBRA_MAX_SEQUENCE_STEPS, "places in exceptions' paths", error);
}

static void clear_paths(exception_paths *self) {
    free(self->lists.items);
    free(self->by_root);
    free(self->caught);
}

/* From the throw to the catch. The caller frees them. */
static place *places_of(const exception_paths *self, const cobra_word_list *list) {
    place *places = xcalloc(list->length, sizeof *places);
    for (size_t left = list->length; left--;) {
        places[left] = place_of(self, list->word);
        list = self->lists.items + list->before;
    }
    return places;
}

static const char *file_of(place at) {
    return at.record->unit->strings[at.record->function->file];
}

static void print_path(FILE *out, const exception_paths *self, const cobra_word_list *list) {
    place *places = places_of(self, list);
    fprintf(out, "\n  %s, %s\n", cobra_counted(list->count, "time").text,
            cobra_share_figure((double)list->count, (double)self->total).text);
    for (size_t i = 0; i < list->length; i++) {
        fprintf(out, "    %-10s", !i ? "thrown in" : places[i].catches ? "caught in" : "through");
        if (places[i].record)
            cobra_print_function(out, places[i].record->function->name, file_of(places[i]),
                                 places[i].line);
        else
            fputs("code that is not counted, or another library", out);
        fputc('\n', out);
    }
    free(places);
}

bool cobra_print_exceptions(FILE *out, const cobra_report *report, cobra_error *error) {
    exception_paths self;
    bool ok = find_paths(&self, report->catalog->records, error);
    if (ok && self.total) {
        fprintf(out, "\n== Exceptions: %s caught, on %s", cobra_count_figure(self.total).text,
                cobra_counted(self.count, "path").text);
        if (self.dropped)
            fprintf(out, "; the paths of %s were dropped", cobra_count_figure(self.dropped).text);
        fputc('\n', out);
    }
    for (size_t i = 0; ok && i < self.count && i < report->most_findings; i++)
        print_path(out, &self, self.caught[i]);
    clear_paths(&self);
    return ok;
}

static json_object *new_path(const exception_paths *self, const cobra_word_list *list) {
    json_object *path = json_object_new_object();
    cobra_json_count(path, "count", list->count);
    json_object *steps = cobra_json_array(path, "places");
    place *places = places_of(self, list);
    for (const place *at = places; at < places + list->length; at++) {
        json_object *step = cobra_json_object(steps, NULL);
        if (at->record)
            cobra_json_place(step, at->record->function->name, file_of(*at), at->line);
    }
    free(places);
    return path;
}

bool cobra_write_json_exceptions(FILE *out, const cobra_report *report, cobra_error *error) {
    exception_paths self;
    bool ok = find_paths(&self, report->catalog->records, error);
    if (ok && self.total) {
        fprintf(out, ",\"exceptions\":{\"dropped\":%llu,\"paths\":[",
                (unsigned long long)self.dropped);
        for (size_t i = 0; i < self.count; i++)
            cobra_json_write_item(out, i, new_path(&self, self.caught[i]));
        fputs("\n]}", out);
    }
    clear_paths(&self);
    return ok;
}
