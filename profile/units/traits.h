/* What the compiler can tell of the cost of a function's code, before it runs. Weighted by counts,
 * this lets a reader say what the time of a clock sample was spent on. */
#ifndef COBRA_PROFILE_UNITS_TRAITS_H
#define COBRA_PROFILE_UNITS_TRAITS_H

#include <stdbool.h>
#include <stdint.h>

/* The tag of the extension of a function that holds them. */
#define COBRA_TRAITS_TAG 3

typedef struct {
    uint32_t operations; /* instructions that are likely to become machine instructions */
    uint32_t chain;      /* its cycles of the longest chain from one trip of its loop to the next */
    uint32_t divisions;  /* by a variable, and square roots */
} cobra_block_traits;

/* How an address moves, in the innermost loop in which it does. Profiles hold these numbers. */
typedef enum {
    COBRA_ADDRESS_GIVEN,     /* it follows from the function's arguments, and no loop moves it */
    COBRA_ADDRESS_GLOBAL,    /* it is always the same */
    COBRA_ADDRESS_STEADY,    /* by the same step on each trip */
    COBRA_ADDRESS_SCATTERED, /* it is computed or loaded */
    COBRA_ADDRESS_CHASED,    /* it follows from what the trip before loaded */
    COBRA_ADDRESS_PATTERNS
} cobra_address_pattern;

/* Longer steps are stored as this, and so are those that are known only at run time. */
#define COBRA_LONGEST_STEP 4096

/* More loops than this are stored as this. */
#define COBRA_DEEPEST_SWEEP 7

typedef struct {
    cobra_address_pattern pattern;
    uint32_t step; /* in bytes, if it is steady */
    /* In how many loops, from the innermost out, a steady address keeps reaching new data. Zero if
     * the innermost does not move it, if it wraps round, or if an earlier access there sweeps the
     * same array. */
    uint32_t sweep;
} cobra_access_traits;

#endif
