/* Paths are compared by a hash of their lines, which are those that `report --json` gives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "analysis/selection.h"
#include "profile/flow.h"

#define NO_LINES 0

typedef struct {
    uint64_t lines;
    uint32_t start; /* its first block, or COBRA_NO_INDEX at the entry */
    uint32_t next;  /* the block after it, or COBRA_NO_INDEX at an exit */
} path_summary;

struct cobra_path_finder {
    const cobra_function *function;
    cobra_numbering *numbering;
    COBRA_VECTOR(uint32_t) lines; /* of the path that was last listed */
    path_summary paths[];
};

static size_t list_lines(cobra_path_finder *self, const cobra_path *path) {
    const cobra_function *function = self->function;
    self->lines.count = 0;
    for (uint32_t step = 0, last = 0; step < cobra_path_length(path); step++) {
        const cobra_block *block =
            &function->blocks[cobra_path_block(&function->graph, path, step)];
        for (uint32_t i = 0; i < block->line_count; i++) {
            const cobra_location *at =
                &function->locations[function->block_lines[block->first_line + i]];
            while (at->inlined_at != COBRA_NO_INDEX)
                at = &function->locations[at->inlined_at];
            if (at->line && at->line != last) {
                last = at->line;
                COBRA_PUSH(&self->lines, last);
            }
        }
    }
    return self->lines.count;
}

static uint64_t hash_lines(const void *lines, size_t count) {
    return count ? XXH3_64bits(lines, count * sizeof(uint32_t)) : NO_LINES;
}

cobra_path_finder *cobra_path_finder_new(const cobra_function *function, cobra_error *error) {
    cobra_path_finder *self = calloc(1, sizeof *self + function->path_count * sizeof *self->paths);
    if (!self) {
        cobra_out_of_memory(error);
        return NULL;
    }
    self->function = function;
    self->numbering = cobra_numbering_new(&function->graph, function->cut, error);
    for (uint32_t id = 0; self->numbering && id < function->path_count; id++) {
        cobra_path path = cobra_numbering_decode(self->numbering, id);
        size_t count = list_lines(self, &path);
        self->paths[id] = (path_summary){
            hash_lines(self->lines.items, count),
            path.from_entry ? COBRA_NO_INDEX : path.first_node,
            path.ends_in_cut ? function->graph.target[path.edges[path.edge_count - 1]]
                             : COBRA_NO_INDEX};
    }
    if (self->numbering && (!self->lines.failed || cobra_out_of_memory(error)))
        return self;
    cobra_path_finder_free(self);
    return NULL;
}

void cobra_path_finder_free(cobra_path_finder *finder) {
    if (!finder)
        return;
    cobra_numbering_free(finder->numbering);
    free(finder->lines.items);
    free(finder);
}

bool cobra_path_needs_id(const cobra_path_finder *finder, uint32_t id) {
    for (uint32_t other = 0; other < finder->function->path_count; other++)
        if (other != id && finder->paths[other].lines == finder->paths[id].lines)
            return true;
    return finder->paths[id].lines == NO_LINES;
}

/* The paths that one part of an entry may stand for. */
typedef struct {
    uint32_t count, *ids;
} candidates;

static bool fits(const cobra_path_finder *self, const cobra_selected_path *wanted, uint64_t lines,
                 uint32_t id) {
    return (wanted->id == COBRA_NO_INDEX || wanted->id == id) &&
           (lines == NO_LINES || lines == self->paths[id].lines);
}

/* The lines that two lists share at their start and at their end, less those that they do not. */
static long likeness(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count) {
    size_t shorter = a_count < b_count ? a_count : b_count, head = 0, tail = 0;
    while (head < shorter && a[head] == b[head])
        head++;
    while (head + tail < shorter && a[a_count - 1 - tail] == b[b_count - 1 - tail])
        tail++;
    return 3 * (long)(head + tail) - (long)(a_count + b_count);
}

static bool fail_with_nearest(cobra_path_finder *self, const cobra_selected_path *wanted,
                              cobra_error *error) {
    enum { SHOWN_LINES = 40, LINE_WIDTH = 12 };
    char text[SHOWN_LINES * LINE_WIDTH] = "";
    long best = 0;
    uint32_t nearest = 0;
    for (uint32_t id = 0; id < self->function->path_count; id++) {
        cobra_path path = cobra_numbering_decode(self->numbering, id);
        size_t count = list_lines(self, &path);
        const uint32_t *lines = self->lines.items;
        long score = likeness(lines, count, wanted->lines, wanted->line_count);
        if (id && score <= best)
            continue;
        best = score;
        nearest = id;
        *text = '\0';
        for (size_t i = 0, used = 0; i < count && i < SHOWN_LINES; i++)
            used += (size_t)snprintf(text + used, sizeof text - used, "%u ", lines[i]);
    }
    return cobra_fail(error, "it has no such path; the nearest is '%s@%u'", text, nearest);
}

static bool find_candidates(cobra_path_finder *self, const cobra_selected_path *wanted,
                            candidates *found, cobra_pool *pool, cobra_error *error) {
    uint64_t lines = hash_lines(wanted->lines, wanted->line_count);
    size_t count = 0;
    for (uint32_t id = 0; id < self->function->path_count; id++)
        count += fits(self, wanted, lines, id);
    if (!count)
        return fail_with_nearest(self, wanted, error);
    found->ids = cobra_pool_array(pool, count, sizeof *found->ids, error);
    for (uint32_t id = 0; found->ids && id < self->function->path_count; id++)
        if (fits(self, wanted, lines, id))
            found->ids[found->count++] = id;
    return found->ids;
}

static bool can_follow(const cobra_path_finder *self, uint32_t first, uint32_t second) {
    return self->paths[first].next != COBRA_NO_INDEX &&
           self->paths[first].next == self->paths[second].start;
}

/* Keeps those of `kept` that some of `beside` can come before, or after. */
static void narrow(const cobra_path_finder *self, candidates *kept, const candidates *beside) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < kept->count; i++) {
        bool joins = false;
        for (uint32_t j = 0; j < beside->count && !joins; j++)
            joins = beside < kept ? can_follow(self, beside->ids[j], kept->ids[i])
                                  : can_follow(self, kept->ids[i], beside->ids[j]);
        if (joins)
            kept->ids[count++] = kept->ids[i];
    }
    kept->count = count;
}

/* Only the first step may stay open: a loop's first iteration often has a later one's lines. */
static bool settle_sequence(const cobra_path_finder *self, candidates *steps, uint32_t length,
                            uint32_t *ids, cobra_error *error) {
    for (uint32_t i = 1; i < length; i++) {
        narrow(self, &steps[i], &steps[i - 1]);
        if (!steps[i].count)
            return cobra_fail(error, "path %u of the sequence does not start where path %u ends",
                              i + 1, i);
    }
    for (uint32_t i = length; i--;) {
        if (i + 1 < length)
            narrow(self, &steps[i], &steps[i + 1]);
        if (i && steps[i].count > 1)
            return cobra_fail(error,
                              "%u paths have the lines of path %u of the sequence; add an id to "
                              "choose one, such as @%u or @%u",
                              steps[i].count, i + 1, steps[i].ids[0], steps[i].ids[1]);
        ids[i] = steps[i].ids[0];
    }
    return true;
}

bool cobra_find_selected(cobra_path_finder *finder, const cobra_selection_entry *entry,
                         cobra_sequence_vector *sequences, cobra_pool *pool, cobra_error *error) {
    uint32_t length = entry->path_count;
    candidates *steps = cobra_pool_array(pool, length, sizeof *steps, error);
    uint32_t *ids = cobra_pool_array(pool, length, sizeof *ids, error);
    bool ok = steps && ids;
    for (uint32_t i = 0; ok && i < length; i++)
        ok = find_candidates(finder, &entry->paths[i], &steps[i], pool, error);
    if (!ok || (length > 1 && !settle_sequence(finder, steps, length, ids, error)))
        return false;
    for (uint32_t i = 0; i < steps->count; i++) {
        uint32_t *own = cobra_pool_array(pool, length, sizeof *own, error);
        if (!own)
            return false;
        memcpy(own, ids, length * sizeof *own);
        own[0] = steps->ids[i];
        COBRA_PUSH(sequences, {length, own});
    }
    return !sequences->failed || cobra_out_of_memory(error);
}
