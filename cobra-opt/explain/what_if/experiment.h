/* What if a command had less of the shared cache, or less of the memory's bandwidth? A pirate holds
 * a part of the cache, and a bandit uses bandwidth, on other cores while the command is timed. */
#ifndef COBRA_OPT_EXPLAIN_WHAT_IF_EXPERIMENT_H
#define COBRA_OPT_EXPLAIN_WHAT_IF_EXPERIMENT_H

#include <stddef.h>

#include "support/error.h"

typedef enum { COBRA_PIRATE, COBRA_BANDIT, COBRA_EXPERIMENT_KINDS } cobra_experiment_kind;

typedef enum {
    COBRA_UNSUPPORTED,
    COBRA_INCONCLUSIVE,
    COBRA_INSENSITIVE,
    COBRA_SENSITIVE,
} cobra_finding;

enum { COBRA_EXPERIMENT_POINTS = 6, COBRA_MOST_EXPERIMENT_RUNS = 100 };

/* Neighbours can only slow a run, so the fastest counts. A stressor's figures are medians. */
typedef struct {
    double taken;           /* bytes of cache, or bytes a second */
    double seconds, spread; /* that is how much longer the second fastest took */
    double pirate_misses;   /* the share of its reads, judged by its own speed */
    bool is_valid;
} cobra_experiment_point;

typedef struct {
    cobra_experiment_kind kind;
    const char *command;
    size_t cache_bytes;
    size_t point_count;
    cobra_experiment_point points[COBRA_EXPERIMENT_POINTS]; /* nothing is taken in the first */
    cobra_finding finding;
    cobra_error conclusion; /* a sentence or two */
} cobra_experiment;

/* Set its kind and command first. Fails if the command does, but not for an unfit machine. */
bool cobra_run_experiment(cobra_experiment *experiment, int runs, cobra_error *error);

/* Sets the finding and the conclusion from the points. */
void cobra_conclude_experiment(cobra_experiment *self);

const char *cobra_experiment_name(cobra_experiment_kind kind);
const char *cobra_finding_name(cobra_finding finding);

/* The command's speed at a point, over that with nothing taken. */
static inline double cobra_relative_speed(const cobra_experiment *experiment, size_t point) {
    return experiment->points[0].seconds / experiment->points[point].seconds;
}

#endif
