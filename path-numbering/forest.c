#include "path-numbering/forest.h"

#include <stdlib.h>
#include <string.h>

cobra_window cobra_window_for(uint32_t path_count, uint32_t length) {
    uint32_t bits = 32 - (uint32_t)__builtin_clz(path_count), per_word = 64 / bits;
    return (cobra_window){length, bits, per_word, (length + per_word - 1) / per_word};
}

uint32_t cobra_window_low_bit(const cobra_window *window, uint32_t word) {
    uint32_t left = window->length - word * window->digits_per_word;
    uint32_t digits = left < window->digits_per_word ? left : window->digits_per_word;
    return 64 - digits * window->digit_bits;
}

cobra_forest_leaf cobra_forest_leaf_of(const cobra_window *window, const uint64_t *words,
                                       uint64_t count) {
    cobra_forest_leaf leaf = {.count = count};
    for (uint32_t age = 0; age < window->length; age++) {
        uint32_t word = age / window->digits_per_word, place = age % window->digits_per_word;
        uint32_t bit = cobra_window_low_bit(window, word) + place * window->digit_bits;
        leaf.digits[age] = words[word] >> bit & ((UINT64_C(1) << window->digit_bits) - 1);
        if (!leaf.digits[age])
            break;
    }
    return leaf;
}

static int by_ending(const void *left, const void *right) {
    const cobra_forest_leaf *a = left, *b = right;
    return memcmp(a->digits, b->digits, sizeof a->digits);
}

/* Sorted by their endings, the leaves below one node of the forest are adjacent. */
static void walk_level(const cobra_forest_leaf *leaf, const cobra_forest_leaf *end, uint32_t length,
                       cobra_run_visitor *visit, void *context) {
    while (leaf < end) {
        const uint32_t *digits = leaf->digits;
        uint64_t count = 0;
        for (; leaf < end && !memcmp(leaf->digits, digits, length * sizeof *digits); leaf++)
            if (__builtin_add_overflow(count, leaf->count, &count))
                count = UINT64_MAX;
        uint32_t ids[COBRA_LONGEST_RUN];
        for (uint32_t age = 0; age < length; age++)
            ids[length - 1 - age] = digits[age] - 1;
        if (digits[length - 1])
            visit(context, (cobra_sequence){length, ids}, count);
    }
}

void cobra_forest_walk(cobra_forest_leaf *leaves, size_t leaf_count, cobra_run_visitor *visit,
                       void *context) {
    if (!leaf_count)
        return;
    qsort(leaves, leaf_count, sizeof *leaves, by_ending);
    for (uint32_t length = 2; length <= COBRA_LONGEST_RUN; length++)
        walk_level(leaves, leaves + leaf_count, length, visit, context);
}
