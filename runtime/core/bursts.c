/* Plans the bursts of -fcobra-sampled. Where a burst starts is decided by counting polls, so every
 * poll has the same chance, in a program that sleeps too. The clock only tunes the bursts' length:
 * long enough to repay the warming of the counting code, and short enough to catch brief phases. */
#include "runtime/core/bursts.h"

#define PLAIN_POLLS (COBRA_SAMPLING_PERIOD - 1) /* for each counted one */

enum {
    LONGEST_STRETCH = 16384, /* in polls: how late a change of pace may be noticed */
    LONGEST_BURST = 1 << 20,
    GROWTH = 16,   /* bursts start at one poll, and grow by this fraction, so brief runs get many */
    SHRINKAGE = 4, /* the most that one slow stretch divides them by: it may have been a sleep */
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

static uint64_t random_below(uint64_t limit, uint64_t now) {
    uint64_t mixed = now * 0x9e3779b97f4a7c15ULL;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
    return (mixed >> 32) * limit >> 32;
}

/* The way to the next burst shrinks with it, so the share of counted polls stays as it is. */
static void follow_pace(cobra_schedule *bursts, uint64_t elapsed) {
    uint64_t fitting = bursts->stretch * burst_spacing() / (PLAIN_POLLS * (elapsed + 1)) + 1;
    bursts->may_grow = bursts->length < fitting && bursts->length < LONGEST_BURST;
    if (bursts->length <= 2 * fitting)
        return;
    uint64_t length = fitting > bursts->length / SHRINKAGE ? fitting : bursts->length / SHRINKAGE;
    bursts->until_next = (uint32_t)(bursts->until_next * length / bursts->length);
    bursts->length = (uint32_t)length;
}

/* Jittered, so that bursts cannot fall into step with a loop. The present poll is the gap's first.
 */
static void plan_gap(cobra_schedule *bursts, uint64_t now) {
    if (bursts->may_grow)
        bursts->length += bursts->length / GROWTH + 1;
    uint64_t mean = (uint64_t)bursts->length * PLAIN_POLLS;
    bursts->until_next = (uint32_t)(mean - mean / 2 + random_below(mean, now) - 1);
}

void COBRA_PLAN_BURST(cobra_schedule *bursts) {
    uint64_t now = read_clock();
    if (!bursts->length) {
        bursts->length = 1;
        bursts->until_next = (uint32_t)random_below(COBRA_SAMPLING_PERIOD, now);
    } else if (bursts->burst_end) {
        plan_gap(bursts, now);
    } else {
        follow_pace(bursts, now - bursts->stretch_start);
    }
    if (!bursts->until_next) {
        bursts->polls = 0;
        bursts->burst_end = -(int32_t)bursts->length;
        return;
    }
    bursts->stretch = bursts->until_next < LONGEST_STRETCH ? bursts->until_next : LONGEST_STRETCH;
    bursts->until_next -= bursts->stretch;
    bursts->stretch_start = now;
    bursts->burst_end = 0;
    /* Its last poll comes back here. */
    bursts->polls = bursts->stretch ? (int32_t)bursts->stretch - 1 : 0;
}
