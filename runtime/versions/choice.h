/* Chooses among the versions of a loop by timing them. It knows no clock and no phase.
 *
 * The chosen version is sampled now and then. When its cost moves, and otherwise as often as is
 * nearly free, every version gets one sample. The cheapest then has to beat the chosen one several
 * times running. There is no floating point, which would raise the program's flags. */
#ifndef COBRA_RUNTIME_VERSIONS_CHOICE_H
#define COBRA_RUNTIME_VERSIONS_CHOICE_H

#include <stdint.h>

/* A tick is about a cycle. Interrupts spoil few samples of this length, and a version warms up in
 * a small part of it. */
#define COBRA_SAMPLE_TICKS 32768

typedef struct {
    uint64_t ticks, iterations;
    uint64_t stretches; /* that were timed for it */
} cobra_loop_timing;

/* Starts zeroed, with the general version. Costs are ticks for 256 iterations. */
typedef struct {
    uint8_t chosen;
    uint8_t next; /* the version to run and sample now */
    uint8_t stage, rival, wins, surprises;
    uint64_t usual_cost; /* of the chosen version, at the last trial */
    uint64_t chosen_cost, rival_cost;
    uint64_t debt; /* ticks lost to trials, and not yet made up for */
} cobra_choice;

/* How many iterations the next sample should have. */
uint64_t cobra_choice_sample_iterations(const cobra_choice *choice);

/* Takes a sample of version `next`, one of `count`. Returns for how many iterations the new `next`
 * is to run before its sample begins. */
uint64_t cobra_choice_take(cobra_choice *choice, unsigned count, cobra_loop_timing sample);

#endif
