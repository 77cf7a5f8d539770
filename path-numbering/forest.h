/* The k-iteration forest: how often each run of up to k consecutive paths occurred.
 *
 * The program keeps the last k ids of a call in a window, and counts the window after each path.
 * Every run ends some window, so adding each window to its endings gives the forest. A window is a
 * value, unlike a cursor into a tree, so it stays valid across a fork or a change of thread. */
#ifndef COBRA_PATH_NUMBERING_FOREST_H
#define COBRA_PATH_NUMBERING_FOREST_H

#include <stddef.h>

#include "path-numbering/kinds.h"

/* A digit is an id plus one, or zero before the call's first path. Word 0 has the newest. A word's
 * digits end at its top bit, newer ones lower, so that a shift to the left drops the oldest. */
typedef struct {
    uint32_t length, digit_bits, digits_per_word, word_count;
} cobra_window;

cobra_window cobra_window_for(uint32_t path_count, uint32_t length);

/* The lowest bit of the newest digit in a word. */
uint32_t cobra_window_low_bit(const cobra_window *window, uint32_t word);

/* A window that was counted. */
typedef struct {
    uint64_t count;
    uint32_t digits[COBRA_LONGEST_RUN]; /* newest first */
} cobra_forest_leaf;

cobra_forest_leaf cobra_forest_leaf_of(const cobra_window *window, const uint64_t *words,
                                       uint64_t count);

/* The ids last only until it returns. */
typedef void cobra_run_visitor(void *context, cobra_sequence run, uint64_t count);

/* Visits each distinct run of two or more paths once. Reorders the leaves. */
void cobra_forest_walk(cobra_forest_leaf *leaves, size_t leaf_count, cobra_run_visitor *visit,
                       void *context);

#endif
