#include "cobra-opt/report/mismatches.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/counts/sections.h"
#include "cobra-opt/report/output/print.h"

#define SHOWN_NAMES 10

typedef struct {
    size_t count;
    const cobra_record *shown[SHOWN_NAMES];
} name_list;

static void add_name(name_list *list, const cobra_record *record) {
    if (list->count < SHOWN_NAMES)
        list->shown[list->count] = record;
    list->count++;
}

static bool is_same_file(const cobra_record *a, const cobra_record *b) {
    return a->unit == b->unit || !strcmp(a->unit->path, b->unit->path);
}

/* Builds of one file differ in anything; a global function differs anywhere, by its body. */
static bool has_changed(const cobra_record *first) {
    const cobra_function *global = NULL;
    for (const cobra_record *record = first; record; record = record->next_of_name) {
        const cobra_function *function = record->function;
        const cobra_record *next = record->next_of_name;
        if (next && is_same_file(record, next) &&
            (function->source_hash != next->function->source_hash ||
             function->shape_hash != next->function->shape_hash))
            return true;
        if (function->linkage == COBRA_LINKAGE_LOCAL)
            continue;
        if (global && global->source_hash != function->source_hash)
            return true;
        global = function;
    }
    return false;
}

typedef struct {
    const char *path;
    size_t build_count;
} file_builds;

static int by_path(const void *left, const void *right) {
    return strcmp(((const file_builds *)left)->path, ((const file_builds *)right)->path);
}

/* Fills `files` in the order of their paths, and returns their number. */
static size_t count_builds(const cobra_records *records, file_builds *files) {
    size_t file_count = 0;
    const cobra_record *previous = NULL;
    for (size_t i = 0; i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        if (!previous || !is_same_file(previous, record))
            files[file_count++].path = record->unit->path;
        files[file_count - 1].build_count += !previous || previous->unit != record->unit;
        previous = record;
    }
    return file_count;
}

/* Whether a build of some file lacks the function that another build of that file has. */
static bool is_missing_somewhere(const cobra_record *record, const file_builds *files,
                                 size_t file_count) {
    for (size_t copies = 1; record; record = record->next_of_name, copies++) {
        if (record->next_of_name && is_same_file(record, record->next_of_name))
            continue;
        file_builds key = {record->unit->path, 0};
        const file_builds *file = bsearch(&key, files, file_count, sizeof *files, by_path);
        if (file && copies < file->build_count)
            return true;
        copies = 0;
    }
    return false;
}

static void print_names(FILE *out, const name_list *list, const char *finding) {
    if (!list->count)
        return;
    fprintf(out, "cobra-opt: %s %s:\n", cobra_counted(list->count, "function").text, finding);
    for (size_t i = 0; i < list->count && i < SHOWN_NAMES; i++) {
        const cobra_function *function = list->shown[i]->function;
        fputs("  ", out);
        cobra_print_function(out, function->name, list->shown[i]->unit->strings[function->file], 0);
        fputc('\n', out);
    }
    if (list->count > SHOWN_NAMES)
        fprintf(out, "  (%s more)\n", cobra_count_figure(list->count - SHOWN_NAMES).text);
}

void cobra_print_mismatches(FILE *out, const cobra_records *records) {
    file_builds *files = xcalloc(cobra_records_count(records), sizeof *files);
    size_t file_count = count_builds(records, files);
    name_list changed = {0}, missing = {0};
    for (size_t i = 0; i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        if (record != cobra_records_named(records, record->function->name))
            continue;
        if (has_changed(record))
            add_name(&changed, record);
        else if (is_missing_somewhere(record, files, file_count))
            add_name(&missing, record);
    }
    print_names(out, &changed, "did not match between builds; each version keeps its own counts");
    print_names(out, &missing, "occurred in only some builds of a file");
    cobra_print_kind_notes(out, records, "cobra-opt: ");
    free(files);
}
