#include "support/tally.h"

#include <stdlib.h>

#include "support/hash_table.h"
#include "support/saturate.h"
#include "support/sort.h"

typedef struct cobra_tally_cell {
    cobra_tally_row row;
    struct cobra_tally_cell *recent; /* in the first cell: the last one that was found */
    UT_hash_handle hh;
} cell;

#define KEY_BYTES offsetof(cobra_tally_row, count)

static cell *find(const cobra_tally *tally, const cobra_tally_row *row) {
    cell *found;
    HASH_FIND(hh, tally->cells, row, KEY_BYTES, found);
    return found;
}

uint64_t cobra_tally_get(const cobra_tally *tally, uint64_t major, uint64_t minor) {
    const cell *found = find(tally, &(cobra_tally_row){major, minor, 0});
    return found ? found->row.count : 0;
}

uint64_t *cobra_tally_at(cobra_tally *tally, uint64_t major, uint64_t minor, cobra_error *error) {
    cobra_tally_row row = {major, minor, 0};
    /* The inputs of a merge have much the same rows, in the same order. */
    cell *found = tally->cells ? tally->cells->recent->hh.next : NULL;
    if (!found || found->row.major != major || found->row.minor != minor)
        found = find(tally, &row);
    if (found) {
        tally->cells->recent = found;
        return &found->row.count;
    }
    cell *added = malloc(sizeof *added);
    if (added) {
        added->row = row;
        added->recent = added;
        HASH_ADD(hh, tally->cells, row, KEY_BYTES, added);
        if (COBRA_HASH_ADDED(added->hh))
            return &added->row.count;
    }
    free(added);
    cobra_out_of_memory(error);
    return NULL;
}

bool cobra_tally_add(cobra_tally *tally, cobra_tally_row row, uint64_t weight, cobra_error *error) {
    if (!row.count || !weight)
        return true;
    uint64_t *count = cobra_tally_at(tally, row.major, row.minor, error);
    if (count)
        cobra_accumulate(count, cobra_saturating_multiply(row.count, weight));
    return count;
}

bool cobra_tally_add_all(cobra_tally *tally, const cobra_tally *more, cobra_error *error) {
    for (const cell *next = more->cells; next; next = next->hh.next)
        if (!cobra_tally_add(tally, next->row, 1, error))
            return false;
    return true;
}

size_t cobra_tally_size(const cobra_tally *tally) {
    return HASH_COUNT(tally->cells);
}

static int by_pair(const void *left, const void *right) {
    const cobra_tally_row *a = left, *b = right;
    return a->major != b->major ? COBRA_COMPARE(a->major, b->major)
                                : COBRA_COMPARE(a->minor, b->minor);
}

cobra_tally_row *cobra_tally_rows(const cobra_tally *tally, cobra_pool *pool, cobra_error *error) {
    cobra_tally_row *rows = cobra_pool_array(pool, cobra_tally_size(tally), sizeof *rows, error);
    if (!rows)
        return NULL;
    size_t count = 0;
    for (const cell *next = tally->cells; next; next = next->hh.next)
        rows[count++] = next->row;
    qsort(rows, count, sizeof *rows, by_pair);
    return rows;
}

void cobra_tally_clear(cobra_tally *tally) {
    COBRA_HASH_RELEASE(tally->cells, free);
}
