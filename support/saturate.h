/* Arithmetic on counts, which stop at the largest value and never wrap. */
#ifndef COBRA_SUPPORT_SATURATE_H
#define COBRA_SUPPORT_SATURATE_H

#include <stdint.h>

static inline uint64_t cobra_saturating_add(uint64_t a, uint64_t b) {
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t cobra_saturating_multiply(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Adds `count` to `*total`. */
static inline void cobra_accumulate(uint64_t *total, uint64_t count) {
    *total = cobra_saturating_add(*total, count);
}

static inline uint64_t cobra_clamp(uint64_t value, uint64_t least, uint64_t most) {
    return value < least ? least : value > most ? most : value;
}

#endif
