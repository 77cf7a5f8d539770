/* Phases a, b and c run one loop at one pace, and differ only in the function that it calls.
 * The callbacks take a small part of the paths, so it is the call target that must tell. */
#include "schedule.h"

typedef uint64_t step(uint64_t);

static uint64_t step_a(uint64_t x) {
    return x * 3 + 1;
}

static uint64_t step_b(uint64_t x) {
    return x * 5 + 3;
}

static uint64_t step_c(uint64_t x) {
    return x * 9 + 7;
}

static volatile uint64_t sink;

NOINLINE void apply(step *next) {
    uint64_t x = sink;
    for (int i = 0; i < 50000; i++) {
        x = next(x);
        for (int round = 0; round < 8 && x; round++)
            sink = x;
    }
}

static void run_phase(char letter, double ms) {
    static step *const steps[] = {step_a, step_b, step_c};
    FOR_MS(ms) apply(steps[(letter - 'a') % 3]);
}

int main(int argc, char **argv) {
    return run_schedule(argc, argv, run_phase);
}
