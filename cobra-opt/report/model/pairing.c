/* Pairs in rounds, each of which looks at fewer of the last parts of a file's path. */
#include "cobra-opt/report/model/pairing.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "support/sort.h"

/* Files that agree in this many parts are taken to be the same. */
#define MOST_PARTS 32

typedef struct {
    const cobra_entry *entry;
    int side;
    const char *ending; /* this round's key, with `body` */
    uint32_t body;
} candidate;

typedef struct {
    cobra_entry_pair *pairs;
    size_t count;
} pair_list;

static const char *ending_of(const char *path, int parts) {
    const char *start = path + strlen(path);
    while (parts && start > path)
        parts -= *--start == '/';
    return start;
}

static int compare_keys(const candidate *a, const candidate *b) {
    int order = strcmp(a->entry->linker_name, b->entry->linker_name);
    if (!order)
        order = strcmp(a->ending, b->ending);
    return order ? order : COBRA_COMPARE(a->body, b->body);
}

static int by_key(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    int order = compare_keys(a, b);
    if (!order)
        order = COBRA_COMPARE(a->side, b->side);
    return order ? order : COBRA_COMPARE(a->entry, b->entry);
}

/* The end of the sorted candidates from `first` on that have its key, and at most this side. */
static size_t end_of_run(const candidate *all, size_t count, size_t first, int side) {
    size_t end = first;
    while (end < count && all[end].side <= side && !compare_keys(&all[first], &all[end]))
        end++;
    return end;
}

/* Pairs those with equal keys. Moves the others to the front, and returns their number. */
static size_t pair_round(pair_list *list, candidate *all, size_t count, int parts, bool by_body) {
    for (size_t i = 0; i < count; i++) {
        all[i].ending = ending_of(all[i].entry->file, parts);
        all[i].body = by_body ? all[i].entry->source_hash : 0;
    }
    qsort(all, count, sizeof *all, by_key);
    size_t left = 0;
    for (size_t first = 0; first < count;) {
        size_t middle = end_of_run(all, count, first, 0), end = end_of_run(all, count, first, 1);
        size_t a = first, b = middle;
        while (a < middle && b < end)
            list->pairs[list->count++] = (cobra_entry_pair){{all[a++].entry, all[b++].entry}};
        while (a < middle)
            all[left++] = all[a++];
        while (b < end)
            all[left++] = all[b++];
        first = end;
    }
    return left;
}

static void pair_namesakes(pair_list *list, candidate *all, size_t count) {
    for (int parts = MOST_PARTS; parts >= 0 && count > 1; parts--) {
        count = pair_round(list, all, count, parts, true);
        /* In files of different names, only the same body makes it the same function. */
        if (parts)
            count = pair_round(list, all, count, parts, false);
    }
    for (size_t i = 0; i < count; i++)
        list->pairs[list->count++].sides[all[i].side] = all[i].entry;
}

cobra_entry_pair *cobra_pair_entries(const cobra_catalog catalogs[2], size_t *count) {
    size_t total = catalogs[0].entry_count + catalogs[1].entry_count;
    candidate *all = xcalloc(total, sizeof *all), *next = all;
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < catalogs[side].entry_count; i++)
            *next++ = (candidate){&catalogs[side].entries[i], side, "", 0};
    qsort(all, total, sizeof *all, by_key);
    pair_list list = {xcalloc(total, sizeof *list.pairs), 0};
    for (size_t first = 0, end; first < total; first = end) {
        end = end_of_run(all, total, first, 1);
        pair_namesakes(&list, all + first, end - first);
    }
    free(all);
    *count = list.count;
    return list.pairs;
}
