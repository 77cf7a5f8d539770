/* Branches that an edge profile takes for coin tosses, and that the path to them foretells. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define WORK() (sink += 3, sink ^= 5, sink += 7, sink ^= 9)

static volatile unsigned sink;

NOINLINE void left(void) {
    sink += 1;
}
NOINLINE void right(void) {
    sink += 2;
}
NOINLINE void hit(void) {
    sink += 4;
}
NOINLINE void miss(void) {
    sink += 8;
}

#define TWO_BRANCHES(name)                                                                         \
    NOINLINE void name(int first, int second) {                                                    \
        if (first)                                                                                 \
            left();                                                                                \
        WORK();                                                                                    \
        if (second)                                                                                \
            right();                                                                               \
    }

TWO_BRANCHES(together)
TWO_BRANCHES(apart)

NOINLINE void decided(int first) {
    if (first)
        left();
    WORK();
    if (first)
        right();
}

NOINLINE void far_apart(int first, int second) {
    if (first)
        left();
    WORK(), WORK(), WORK(), WORK(), WORK(), WORK(), WORK(), WORK();
    if (second)
        right();
}

#define SEARCH(name)                                                                               \
    NOINLINE void name(const int *slot, int key) {                                                 \
        for (; *slot; slot++) {                                                                    \
            if (*slot == key)                                                                      \
                return hit();                                                                      \
            miss();                                                                                \
        }                                                                                          \
    }

SEARCH(short_search)
SEARCH(long_search)

int main(void) {
    static const int slots[] = {1, 2, 3, 4, 5, 6, 0};
    for (int i = 0; i < 10000; i++) {
        together(i & 1, i % 10 ? i & 1 : 1);
        apart(i & 1, i & 2);
        decided(i & 1);
        far_apart(i & 1, i & 1);
        short_search(slots, i % 10 ? 1 : 6);
        long_search(slots, 1 + i % 6);
    }
    printf("%u\n", sink);
}
