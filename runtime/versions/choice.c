#include "runtime/versions/choice.h"

#include <stdbool.h>

enum { RESTING, SURVEYING, DUELLING };

#define COST_SHIFT 8
#define FIRST_ITERATIONS 256
#define FEWEST_ITERATIONS 8

/* Timing a stretch takes about this long. Resting so many times as long hides that. */
#define TIMING_TICKS 128
#define REST_FACTOR 512

/* A stretch's first iterations were not prefetched, so each cut may cost as much as fifty misses.
 */
#define LEAST_REST_TICKS (32 * COBRA_SAMPLE_TICKS)

/* Trials that change nothing may take one part in this many of the loop's time. */
#define TRIAL_PARTS 256

/* A change of cost starts a trial ahead of its time, but only up to this debt. */
#define MOST_DEBT (32 * COBRA_SAMPLE_TICKS)

/* A thread that was put aside during a sample has lost nothing to the trial. */
#define MOST_LOSS (4 * COBRA_SAMPLE_TICKS)

/* One slow sample may be an interrupt. Noise alone seldom wins so many duels running. */
#define SURPRISES_FOR_TRIAL 2
#define WINS_FOR_SWITCH 7

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t iterations_in(uint64_t ticks, uint64_t cost) {
    uint64_t iterations = cost ? (ticks << COST_SHIFT) / cost : FIRST_ITERATIONS;
    return iterations < FEWEST_ITERATIONS ? FEWEST_ITERATIONS : iterations;
}

uint64_t cobra_choice_sample_iterations(const cobra_choice *choice) {
    return iterations_in(COBRA_SAMPLE_TICKS, choice->chosen_cost);
}

/* The general version gets 3% off, so it is the one that runs where none is clearly better. */
static uint64_t score(unsigned version, uint64_t cost) {
    return version ? cost : cost - cost / 32;
}

static bool rival_wins(const cobra_choice *choice) {
    uint64_t to_beat = score(choice->chosen, choice->chosen_cost);
    return score(choice->rival, choice->rival_cost) < to_beat - to_beat / 64;
}

static bool differ(uint64_t a, uint64_t b) {
    return a > b + b / 4 || b > a + a / 4;
}

static void end_trial(cobra_choice *choice) {
    choice->stage = RESTING;
    choice->next = choice->chosen;
    choice->usual_cost = choice->chosen_cost;
}

static void take_at_rest(cobra_choice *choice, unsigned count) {
    bool is_surprise = differ(choice->chosen_cost, choice->usual_cost);
    choice->surprises =
        is_surprise ? (uint8_t)least(choice->surprises + 1, SURPRISES_FOR_TRIAL) : 0;
    if (choice->debt > (choice->surprises == SURPRISES_FOR_TRIAL ? MOST_DEBT : 0))
        return;
    choice->stage = SURVEYING;
    choice->surprises = choice->wins = 0;
    choice->rival = choice->next = (uint8_t)((choice->chosen + 1) % count);
    choice->rival_cost = UINT64_MAX;
    choice->debt += COBRA_SAMPLE_TICKS / 2; /* for the caches and predictors that it disturbs */
}

static void judge_round(cobra_choice *choice) {
    if (!rival_wins(choice)) {
        end_trial(choice);
    } else if (++choice->wins < WINS_FOR_SWITCH) {
        choice->stage = DUELLING;
        choice->next = choice->chosen;
    } else {
        choice->chosen = choice->rival;
        choice->chosen_cost = choice->rival_cost;
        choice->debt = least(choice->debt, COBRA_SAMPLE_TICKS / 2); /* this trial has paid */
        end_trial(choice);
    }
}

static void take_in_survey(cobra_choice *choice, unsigned count, uint64_t cost) {
    if (score(choice->next, cost) < score(choice->rival, choice->rival_cost)) {
        choice->rival = choice->next;
        choice->rival_cost = cost;
    }
    choice->next = (uint8_t)((choice->next + 1) % count);
    if (choice->next == choice->chosen)
        judge_round(choice);
}

static void take_in_duel(cobra_choice *choice, uint64_t cost) {
    if (choice->next == choice->chosen) {
        choice->next = choice->rival;
        return;
    }
    choice->rival_cost = cost;
    judge_round(choice);
}

uint64_t cobra_choice_take(cobra_choice *choice, unsigned count, cobra_loop_timing sample) {
    uint64_t cost = 1 + (sample.ticks << COST_SHIFT) / (sample.iterations ? sample.iterations : 1);
    if (choice->next == choice->chosen)
        choice->chosen_cost = cost;
    if (choice->stage == RESTING) {
        take_at_rest(choice, count);
    } else {
        uint64_t needed = choice->chosen_cost * sample.iterations >> COST_SHIFT;
        choice->debt += least(sample.ticks - least(sample.ticks, needed), MOST_LOSS) +
                        sample.stretches * TIMING_TICKS;
        if (choice->stage == SURVEYING)
            take_in_survey(choice, count, cost);
        else
            take_in_duel(choice, cost);
    }
    if (choice->stage != RESTING || choice->surprises == 1)
        return 0;
    uint64_t rest = LEAST_REST_TICKS + sample.stretches * TIMING_TICKS * REST_FACTOR;
    choice->debt -= least(choice->debt, (rest + COBRA_SAMPLE_TICKS) / TRIAL_PARTS);
    return iterations_in(rest, choice->chosen_cost);
}
