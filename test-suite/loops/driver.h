/* What generated code may use. A case makes one round's input, and calls its kernel on it. */
#ifndef COBRA_TEST_SUITE_LOOPS_DRIVER_H
#define COBRA_TEST_SUITE_LOOPS_DRIVER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    unsigned seed;
    uint64_t (*run)(void);
} loop_case;

/* Ends with a null `run`. */
extern const loop_case cases[];

/* Each entry is an index of the table. It is large enough that prefetching loops stay on. */
enum { TABLE_SIZE = 1 << 20 };
extern uint32_t *table;

/* These give `usual` in training, and now and then in checking. Otherwise they give: */
size_t trips(size_t usual);                       /* 0, 1, 2 and longer counts */
uint64_t any_value(uint64_t usual);               /* the edges of each width, and random values */
uint64_t any_below(uint64_t usual, size_t limit); /* any value under `limit` */

/* Arrays begin or end at a guard page, and what they hold after the round is part of its result. */
void *numbers(size_t count, size_t width);
void *indices(size_t count, size_t width, uint64_t limit);
/* A quarter of those that are not zero are huge or tiny. One in `zero_period` is zero. */
double *weights(size_t count, unsigned zero_period);
/* Values under `limit`. They repeat the letters of `pattern`, 'a' being 0, but for `stray_percent`
 * of them. In checking, any share may stray. */
uint8_t *selectors(size_t count, unsigned limit, const char *pattern, unsigned stray_percent);

/* For kernels: an opaque call, which may write anything and notes how deep the stack is. */
void observe(const void *bytes);

#endif
