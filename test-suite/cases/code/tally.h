/* Lets a program count for itself what its profile must show. The totals are printed at exit.
 *   ENTER()  the function was called
 *   MARK()   this line ran, on a path that will be completed */
#ifndef CASES_CODE_TALLY_H
#define CASES_CODE_TALLY_H

#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define UNCOUNTED __attribute__((noinline, no_profile_instrument_function, unused))

#define ENTER() tally(__LINE__, __func__)
#define MARK() tally(__LINE__, NULL)

enum { TALLY_LINES = 1 << 13 };

static unsigned long tally_runs[TALLY_LINES];
static const char *tally_names[TALLY_LINES];

UNCOUNTED static void tally(int line, const char *function) {
    __atomic_store_n(&tally_names[line], function, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally_runs[line], 1, __ATOMIC_RELAXED);
}

UNCOUNTED __attribute__((destructor)) static void print_tally(void) {
    for (int line = 0; line < TALLY_LINES; line++) {
        if (tally_names[line])
            printf("entries %s %lu\n", tally_names[line], tally_runs[line]);
        else if (tally_runs[line])
            printf("line %d %lu\n", line, tally_runs[line]);
    }
}

/* Hides a value from the optimiser. */
UNCOUNTED static long opaque(long value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

#endif
