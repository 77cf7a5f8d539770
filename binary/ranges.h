/* Vectors of address ranges that do not overlap. Each item starts with a cobra_range. */
#ifndef COBRA_BINARY_RANGES_H
#define COBRA_BINARY_RANGES_H

#include <stdint.h>

#include "support/sort.h"
#include "support/vector.h"

typedef struct {
    uint64_t start, end;
} cobra_range;

static inline bool cobra_range_holds(cobra_range range, uint64_t address) {
    return range.start <= address && address < range.end;
}

static inline int cobra_compare_ranges(const void *left, const void *right) {
    return COBRA_COMPARE(((const cobra_range *)left)->start, ((const cobra_range *)right)->start);
}

static inline int cobra_compare_to_range(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const cobra_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

/* The item of a sorted vector that holds the address, or NULL. */
#define COBRA_FIND_RANGE(vector, address)                                                          \
    ((vector)->count ? bsearch(&(uint64_t){address}, (vector)->items, (vector)->count,             \
                               sizeof *(vector)->items, cobra_compare_to_range)                    \
                     : NULL)

#endif
