/* Touches several pages of counters in each of three processes, one after another. */
#include "scenario.h"

enum { BRANCHES = 10 };

#define BRANCH(bit)                                                                                \
    if (bits >> (bit) & 1)                                                                         \
    sink = (bit)

static NOINLINE void branch_on(int bits) {
    __attribute__((unused)) volatile int sink;
    BRANCH(0);
    BRANCH(1);
    BRANCH(2);
    BRANCH(3);
    BRANCH(4);
    BRANCH(5);
    BRANCH(6);
    BRANCH(7);
    BRANCH(8);
    BRANCH(9);
}

static void *take_every_path(void *child_count) {
    for (int bits = 0; bits < 1 << BRANCHES; bits++)
        branch_on(bits);
    if (child_count)
        reap(fork_to(take_every_path, (void *)((long)child_count - 1)));
    return NULL;
}

int main(void) {
    take_every_path((void *)2);
    return 0;
}
