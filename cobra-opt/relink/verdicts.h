/* Builds optimised versions, and keeps or rolls back each by measurement. `phase` is an index into
 * the relinker's manifest, or COBRA_ALL_PHASES. */
#ifndef COBRA_OPT_RELINK_VERDICTS_H
#define COBRA_OPT_RELINK_VERDICTS_H

#include "cobra-opt/relink/relinker.h"

/* Builds and loads a version from what has been counted, and goes on as the next function does. */
bool cobra_optimise_phase(cobra_relinker *relinker, uint32_t phase, cobra_error *error);

/* Decides on an untried version. It stays untried if its phase has ended. */
bool cobra_try_version(cobra_relinker *relinker, uint32_t phase, cobra_error *error);

/* Whether the current phase's own version prefetches, and another distance is still to be tried. */
bool cobra_can_tune(cobra_relinker *relinker);

/* Builds that version with the next distance, and keeps the faster of the two. If the phase ends
 * first, the next call goes on from there. */
bool cobra_tune_version(cobra_relinker *relinker, cobra_error *error);

/* Measures the version that serves the current phase again, and rolls it back if it now loses. */
bool cobra_review_version(cobra_relinker *relinker, cobra_error *error);

#endif
