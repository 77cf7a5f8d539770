/* The cells of a profile, summed over its blocks: a count for each prefix and word. */
#ifndef COBRA_PROFILE_FORMAT_CELLS_H
#define COBRA_PROFILE_FORMAT_CELLS_H

#include "profile/format/cell_layout.h"
#include "support/input_file.h"
#include "support/tally.h"
#include "support/vector.h"

/* By prefix, which is a row's major, and then by word. */
typedef struct {
    const cobra_tally_row *rows;
    size_t count;
} cobra_cell_rows;

/* Adds `weight` times the cells that start at `offset`. They may be changing. */
bool cobra_cells_read(cobra_tally *cells, const cobra_input_file *file, uint64_t offset,
                      uint64_t count, uint64_t weight, cobra_error *error);

cobra_cell_rows cobra_cells_after(cobra_cell_rows all, uint64_t prefix);

/* A list of words, as its last one and the list before that. */
typedef struct {
    uint64_t word, count;
    size_t before; /* an earlier index, unless the length is 1 */
    size_t length;
} cobra_word_list;

typedef COBRA_VECTOR(cobra_word_list) cobra_word_lists;

/* Fills an empty vector with every list that starts from `root`. */
bool cobra_cells_unfold(cobra_cell_rows all, uint64_t root, cobra_word_lists *lists,
                        cobra_error *error);

#endif
