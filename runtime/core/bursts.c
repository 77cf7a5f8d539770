/* Plans the bursts of -fcobra-sampled. Plain polls earn credit, and a burst spends it, so one poll
 * in COBRA_SAMPLING_PERIOD is counted whatever the clock says. The clock only spaces the bursts:
 * far enough apart to repay the warming of the counting code, and near enough to catch short
 * phases. */
#include <stdbool.h>

#include "runtime/core/abi.h"

#define PLAIN_POLLS (COBRA_SAMPLING_PERIOD - 1) /* for each counted one */

enum {
    LONGEST_STRETCH = 8192, /* in polls: how late a change of pace may be noticed */
    SLOWEST_BURST = 8,      /* times the length that the plain polls foretold */
};

#if defined(__x86_64__)
static uint64_t read_clock(void) {
    return __builtin_ia32_rdtsc();
}

/* About 4 ms. */
static uint64_t burst_spacing(void) {
    return 10 << 20;
}
#else
static uint64_t read_clock(void) {
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static uint64_t burst_spacing(void) {
    uint64_t ticks_per_second;
    __asm__("mrs %0, cntfrq_el0" : "=r"(ticks_per_second));
    return ticks_per_second / 256;
}
#endif

static uint32_t at_most(uint64_t number, uint32_t limit) {
    return number < limit ? (uint32_t)number : limit;
}

/* Short stretches at first and where polls are rare, so that a brief run is sampled too. Their
 * lengths are random, so that they cannot fall into step with a loop. */
static void plan_plain(cobra_thread_state *state, uint64_t elapsed) {
    uint64_t usual = state->earned + PLAIN_POLLS;
    if (elapsed > burst_spacing() / 2)
        usual = state->earned / 8 + PLAIN_POLLS;
    state->random = state->random * 1664525 + 1013904223;
    state->polls = (int32_t)((state->random >> 16) * at_most(2 * usual, LONGEST_STRETCH) >> 16);
    state->burst_end = 0;
    state->earned += (uint32_t)state->polls;
}

static void plan_burst(cobra_thread_state *state) {
    uint32_t length =
        at_most(state->earned / PLAIN_POLLS, LONGEST_STRETCH / COBRA_SAMPLING_PERIOD * 4);
    state->earned -= length * PLAIN_POLLS;
    state->polls = 0;
    state->burst_end = -(int32_t)length;
}

/* The spacing grows to its full size over the first few hundred bursts. */
static uint64_t spacing_now(const cobra_thread_state *state) {
    enum { RAMP_BURSTS = 256 };
    return burst_spacing() / RAMP_BURSTS * at_most(state->bursts, RAMP_BURSTS);
}

void COBRA_POLL(cobra_unit_descriptor *unit, cobra_thread_state *state) {
    if (!state->counters)
        COBRA_ATTACH(unit, state);
    uint64_t now = read_clock(), elapsed = now - state->since;
    bool is_bursting = state->burst_end != 0;
    state->earned++; /* this poll is a plain one */
    /* Polls have become much heavier, and the rest of the burst would weigh too much. */
    if (is_bursting && elapsed > burst_spacing() / PLAIN_POLLS * SLOWEST_BURST)
        state->earned %= PLAIN_POLLS;
    bool goes_on = is_bursting && state->earned >= PLAIN_POLLS;
    bool begins = !is_bursting && state->earned >= PLAIN_POLLS && elapsed >= spacing_now(state) &&
                  state->counters;
    if (begins) {
        state->since = now;
        state->bursts += state->bursts < UINT16_MAX;
    }
    if (begins || goes_on)
        plan_burst(state);
    else
        plan_plain(state, elapsed);
}
