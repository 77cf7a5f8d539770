/* A small model of a processor's branch predictor, which learns from a few dozen outcomes.
 * Experts guess from contexts of several lengths, and the one that has lately erred least decides.
 */
#ifndef COBRA_MONITOR_SAMPLING_PREDICTOR_H
#define COBRA_MONITOR_SAMPLING_PREDICTOR_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t way;      /* which way the branch went */
    uint32_t approach; /* names the part of its path that led up to it */
    uint32_t path;     /* names the whole of that path */
} cobra_branch_outcome;

typedef struct {
    uint32_t predicted, mispredicted;
} cobra_prediction_score;

enum { COBRA_EXPERTS = 11, COBRA_GUESSES = 512 };

/* A zeroed predictor has learned nothing. */
typedef struct {
    uint32_t seen;
    float errors[COBRA_EXPERTS];
    struct cobra_guess {
        uint16_t tag;
        uint8_t way, confidence;
    } guesses[COBRA_GUESSES];
} cobra_branch_predictor;

/* Learns from one burst of consecutive outcomes, and scores those that it had a fair chance at. */
cobra_prediction_score cobra_branch_predictor_run(cobra_branch_predictor *predictor,
                                                  const cobra_branch_outcome *outcomes,
                                                  size_t count);

#endif
