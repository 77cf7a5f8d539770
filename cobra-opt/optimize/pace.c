#include "cobra-opt/optimize/pace.h"

#include "support/clock.h"

/* Several of the scheduler's turns, so that a rival for the core gets its share of them. */
static const double spin_seconds = 0.04;

double cobra_measure_pace(void) {
    enum { CELL_COUNT = 4096 }; /* they fit in the first cache, and outweigh reading the clock */
    volatile unsigned cells[CELL_COUNT] = {0};
    double start = cobra_now_in_seconds(), elapsed, rounds = 0;
    do {
        for (unsigned i = 0; i < CELL_COUNT; i++)
            cells[i] += i;
        rounds++;
        elapsed = cobra_now_in_seconds() - start;
    } while (elapsed < spin_seconds);
    return rounds / elapsed;
}
