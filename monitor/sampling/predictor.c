#include "monitor/sampling/predictor.h"

#include <stdbool.h>

/* Hardware has long learned what we see for the first time, so these outcomes are not scored. */
enum { WARM_UP = 32 };

enum { MOST_CONFIDENCE = 3 };

/* An error counts half after some 20 outcomes, so that a change of phase is followed. */
#define ERROR_DECAY 0.97F

typedef struct {
    uint8_t own_outcomes; /* how many of the branch's last outcomes it looks at */
    bool sees_approach, sees_last_path;
} expert;

/* One that has not met its context before repeats the guess of the one above it. */
static const expert experts[COBRA_EXPERTS] = {
    {0, false, false}, {0, true, false},   {0, true, true},    {1, false, false},
    {2, false, false}, {3, false, false},  {4, false, false},  {6, false, false},
    {8, false, false}, {12, false, false}, {16, false, false},
};

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash + value + 1) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 29;
}

static size_t history_needed(const expert *e) {
    return e->own_outcomes + e->sees_last_path;
}

static uint64_t context_of(const expert *e, const cobra_branch_outcome *now) {
    uint64_t hash = mix(0, (uint64_t)(e - experts));
    if (e->sees_approach)
        hash = mix(hash, now->approach);
    if (e->sees_last_path)
        hash = mix(hash, now[-1].path);
    for (int back = 1; back <= e->own_outcomes; back++)
        hash = mix(hash, now[-back].way);
    return hash;
}

/* Leaves its guess in `way`, if it has one, and then learns the truth. */
static void guess_and_learn(cobra_branch_predictor *predictor, uint64_t context, uint8_t truth,
                            int *way) {
    struct cobra_guess *guess = &predictor->guesses[context % COBRA_GUESSES];
    uint16_t tag = (uint16_t)(context >> 48) | 1;
    if (guess->tag != tag) {
        /* Long contexts of a coin toss never recur, and must not push out what has been proven. */
        if (guess->confidence)
            guess->confidence--;
        else
            *guess = (struct cobra_guess){tag, truth, 0};
        return;
    }
    *way = guess->way;
    if (guess->way == truth)
        guess->confidence += guess->confidence < MOST_CONFIDENCE;
    else if (guess->confidence)
        guess->confidence--;
    else
        guess->way = truth;
}

static size_t best_expert(const cobra_branch_predictor *predictor) {
    size_t best = 0;
    for (size_t i = 1; i < COBRA_EXPERTS; i++)
        if (predictor->errors[i] < predictor->errors[best])
            best = i;
    return best;
}

cobra_prediction_score cobra_branch_predictor_run(cobra_branch_predictor *predictor,
                                                  const cobra_branch_outcome *outcomes,
                                                  size_t count) {
    cobra_prediction_score score = {0, 0};
    for (size_t at = 0; at < count; at++) {
        size_t best = best_expert(predictor);
        bool is_warm = predictor->seen >= WARM_UP;
        uint8_t truth = (uint8_t)outcomes[at].way;
        int way = -1;
        for (size_t i = 0; i < COBRA_EXPERTS && history_needed(&experts[i]) <= at; i++) {
            guess_and_learn(predictor, context_of(&experts[i], &outcomes[at]), truth, &way);
            predictor->errors[i] = predictor->errors[i] * ERROR_DECAY + (float)(way != truth);
            if (i == best && is_warm)
                ++*(way == truth ? &score.predicted : &score.mispredicted);
        }
        predictor->seen += !is_warm;
    }
    return score;
}
