/* A sorted table of address ranges that do not overlap. Each item starts with a cobra_range. */
#ifndef COBRA_BINARY_RANGES_H
#define COBRA_BINARY_RANGES_H

#include <stdlib.h>

#include "support/bytes.h"
#include "support/sort.h"

typedef struct {
    uint64_t start, end;
} cobra_range;

static inline int cobra_compare_ranges(const void *left, const void *right) {
    return COBRA_COMPARE(((const cobra_range *)left)->start, ((const cobra_range *)right)->start);
}

static inline int cobra_compare_to_range(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const cobra_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

static inline void cobra_ranges_sort(cobra_buffer *table, size_t item_size) {
    if (table->size)
        qsort(table->bytes, table->size / item_size, item_size, cobra_compare_ranges);
}

/* An item that holds the address, or NULL. */
static inline void *cobra_ranges_find(const cobra_buffer *table, size_t item_size,
                                      uint64_t address) {
    return table->size ? bsearch(&address, table->bytes, table->size / item_size, item_size,
                                 cobra_compare_to_range)
                       : NULL;
}

#endif
