/* Runs a schedule of letters, as phased.c does. Usage: PROGRAM SCHEDULE MS_PER_PHASE
 * Standard error gets the true timeline: letter, start and end in ms since main began. */
#ifndef CASES_PHASES_SCHEDULE_H
#define CASES_PHASES_SCHEDULE_H

#include "../common.h"

static inline double thread_ms(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

/* Lengths are in CPU time, so that a loaded machine does the same work. */
#define FOR_MS(length) for (double end_ms = thread_ms() + (length); thread_ms() < end_ms;)

static inline int run_schedule(int argc, char **argv, void (*run_phase)(char letter, double ms)) {
    double began = now_ms();
    for (const char *letter = argc > 1 ? argv[1] : "abc"; *letter; letter++) {
        double start = now_ms();
        run_phase(*letter, argument(argc, argv, 2, 200));
        fprintf(stderr, "%c %.0f %.0f\n", *letter, start - began, now_ms() - began);
    }
    return 0;
}

#endif
