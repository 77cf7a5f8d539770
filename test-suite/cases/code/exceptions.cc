// Shared landing pads, clean-ups, rethrows, and frames that an exception passes straight through.
#include "tally.h"

struct Guard {
    NOINLINE ~Guard() { MARK(); }
};

NOINLINE void fail_on(long value, long divisor) {
    ENTER();
    if (value % divisor == 0) {
        MARK();
        throw divisor;
    }
    if (value % 31 == 0) {
        MARK();
        throw "text";
    }
    MARK();
}

NOINLINE long passed_through(long value) {
    ENTER();
    fail_on(value, 13);
    MARK();
    return value;
}

NOINLINE void cleans_up(long value) {
    ENTER();
    Guard guard;
    fail_on(value, 3);
    MARK();
    if (value & 1)
        fail_on(value, 5);
    MARK();
    passed_through(value);
    MARK();
}

NOINLINE void rethrows(long value) {
    ENTER();
    try {
        cleans_up(value);
        MARK();
    } catch (long divisor) {
        MARK();
        if (divisor == 5)
            throw;
        MARK();
    }
}

NOINLINE long retries(long value) {
    ENTER();
    for (;; value++) {
        try {
            fail_on(value, 2);
            fail_on(value, 3);
            MARK();
            return value;
        } catch (...) {
            MARK();
        }
    }
}

int main() {
    long sum = 0;
    for (long i = 0; i < opaque(200); i++) {
        try {
            rethrows(i);
            MARK();
        } catch (const char *) {
            MARK();
        } catch (long) {
            MARK();
            continue;
        }
        sum += retries(i);
    }
    printf("%ld\n", sum);
}
