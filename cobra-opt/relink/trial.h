/* Measures a version in the running program. Old and new code take short turns, and each turn's CPU
 * time is divided by its beats. Neighbouring turns meet the same work and the same machine. */
#ifndef COBRA_OPT_RELINK_TRIAL_H
#define COBRA_OPT_RELINK_TRIAL_H

#include "cobra-opt/relink/site.h"

typedef struct {
    bool is_measured; /* else the program did too little of the work */
    double gain;      /* old time over new, less one */
    double error;     /* one standard error */
} cobra_outcome;

/* `rival` is a version with the same beats, or NULL for the program's own code. Afterwards the
 * settled version runs again. */
bool cobra_run_trial(cobra_relink_site *site, const cobra_version *version,
                     const cobra_version *rival, cobra_outcome *outcome, cobra_error *error);

bool cobra_trial_is_won(cobra_outcome outcome);
bool cobra_trial_is_lost(cobra_outcome outcome);

#endif
