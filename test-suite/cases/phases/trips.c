/* Phases a and b spend nearly all their time on one path, at one pace. Only the length of the
 * loop's runs tells them apart. */
#include "schedule.h"

enum { ALL_TRIPS = 200000 };

static volatile uint64_t sink;

NOINLINE void repeat(int trips) {
    for (int i = 0; i < trips; i++)
        sink = sink * 3 + 1;
}

static void run_phase(char letter, double ms) {
    int trips = letter == 'a' ? 100 : 2000;
    FOR_MS(ms) {
        for (int done = 0; done < ALL_TRIPS; done += trips)
            repeat(trips);
    }
}

int main(int argc, char **argv) {
    return run_schedule(argc, argv, run_phase);
}
