/* Loops with several ways in. */
#include "tally.h"

NOINLINE void two_ways_in(long left) {
    ENTER();
    if (left & 1)
        goto second;
first:
    MARK();
    if (--left <= 0)
        return;
second:
    MARK();
    if ((left -= 2) > 0)
        goto first;
    MARK();
}

NOINLINE void duffs_device(long count) {
    ENTER();
    long rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0:
        do {
            MARK();
            __attribute__((fallthrough));
        case 2:
            MARK();
            __attribute__((fallthrough));
        case 1:
            MARK();
        } while (--rounds > 0);
    }
}

int main(void) {
    for (long i = 1; i < opaque(40); i++) {
        two_ways_in(i);
        duffs_device(i);
    }
}
