/* Recursion that fits the stack only because the optimiser reuses frames. */
#include "tally.h"

#ifdef __OPTIMIZE__
enum { DEPTH = 1000000 };
#else
enum { DEPTH = 1000 };
#endif

long pong(long left);

NOINLINE long ping(long left) {
    ENTER();
    if (left <= 0)
        return opaque(7);
    if (left % 3) {
        MARK();
        return pong(left - 1);
    }
    return pong(left - 2);
}

NOINLINE long pong(long left) {
    ENTER();
    switch (left % 4) {
    case 0:
        MARK();
        return ping(left - 1);
    case 1:
        return ping(left - 2);
    default:
        return ping(left);
    }
}

NOINLINE void without_result(long left) {
    ENTER();
    if (left & 1)
        MARK();
    if (left)
        without_result(left - 1);
}

NOINLINE long accumulates(long left) {
    ENTER();
    return left ? left + accumulates(left - 1) : 0;
}

NOINLINE _Bool short_circuits(long left) {
    ENTER();
    return !left || (opaque(left) > 0 && short_circuits(left - 1));
}

NOINLINE long after_a_loop(long left) {
    ENTER();
    for (long i = 0; i < left % 3; i++)
        MARK();
    return left ? after_a_loop(left - 1) : opaque(0);
}

typedef struct link {
    struct link *next;
    long value;
} link;

/* The load after the call cannot fault, so the optimiser may do it first. */
NOINLINE long sum_list(const link first[static 1]) {
    return first->next ? sum_list(first->next) + first->value : 0;
}

static const link *make_list(void) {
    static link links[DEPTH];
    for (long i = 1; i < DEPTH; i++)
        links[i - 1] = (link){&links[i], i};
    return links;
}

#define STEP(bit)                                                                                  \
    if (left >> (bit) & 1)                                                                         \
    opaque(bit)
#define STEPS(bit)                                                                                 \
    STEP(bit);                                                                                     \
    STEP(bit + 1);                                                                                 \
    STEP(bit + 2)

/* Its paths must be cut, and some cut falls near the return. */
#define WITH_MANY_PATHS(name, next, more)                                                          \
    NOINLINE long name(long left) {                                                                \
        STEPS(0);                                                                                  \
        STEPS(3);                                                                                  \
        STEPS(6);                                                                                  \
        more;                                                                                      \
        if (left <= 0)                                                                             \
            return opaque(0);                                                                      \
        return left & 1 ? next(left - 1) : next(left - 2 + opaque(1));                             \
    }

long ten_steps(long left), twelve_steps(long left);

WITH_MANY_PATHS(nine_steps, ten_steps, )
WITH_MANY_PATHS(ten_steps, twelve_steps, STEP(9))
WITH_MANY_PATHS(twelve_steps, nine_steps, STEPS(9))

int main(void) {
    long depth = opaque(DEPTH);
    without_result(depth);
    printf("%ld %ld %d\n", ping(depth), accumulates(depth), short_circuits(depth));
    printf("%ld %ld\n", after_a_loop(depth), sum_list(make_list()));
    printf("%ld\n", nine_steps(depth));
}
