/* Measures a version in the running program. Old and new code take short turns, and each turn's CPU
 * time is divided by the work done in it. Neighbouring turns meet the same work and the same
 * machine. */
#ifndef COBRA_OPT_RELINK_TRIAL_H
#define COBRA_OPT_RELINK_TRIAL_H

#include "cobra-opt/relink/host/loaded_image.h"
#include "cobra-opt/relink/score.h"

typedef struct cobra_trial cobra_trial;

/* `baseline` is a version with the same work counters, or NULL for the program's own code. No
 * result is taken as conclusive before `least_ns`. The caller frees the trial. */
cobra_trial *cobra_trial_new(cobra_loaded_image *loaded, const cobra_version *version,
                             const cobra_version *baseline, uint64_t least_ns);

/* Takes turns for a fraction of a second. Afterwards the settled version runs again. */
bool cobra_trial_advance(cobra_trial *self, cobra_error *error);

bool cobra_trial_is_over(const cobra_trial *self);
cobra_trial_result cobra_trial_outcome(const cobra_trial *self);

bool cobra_trial_is_won(cobra_trial_result outcome);
bool cobra_trial_is_lost(cobra_trial_result outcome);

#endif
