/* The steps of re-linking one image. schedule.h says when to take them. */
#ifndef COBRA_OPT_RELINK_RELINKER_H
#define COBRA_OPT_RELINK_RELINKER_H

#include "cobra-opt/relink/compile/manifest.h"
#include "cobra-opt/relink/hotness.h"
#include "cobra-opt/relink/profiler.h"

/* As a phase: none is known. As the phase of a version: all that have none of their own. */
enum { COBRA_UNKNOWN_PHASE = COBRA_MANIFEST_PHASES, COBRA_ALL_PHASES = COBRA_MANIFEST_PHASES };

typedef struct {
    cobra_loaded_image loaded;
    cobra_hotness hotness;
    cobra_manifest manifest;
    cobra_profiler profiler;                      /* its version is NULL before the first */
    cobra_bursts_seen seen[COBRA_ALL_PHASES + 1]; /* by that version, in each phase and in all */
    uint64_t burst_ns;
    uint32_t wanted;       /* a hot callback that the counting version lacks, or COBRA_NO_REGION */
    uint32_t phase;        /* at the last burst */
    uint32_t streak;       /* how many bursts in a row have found it */
    uint64_t streak_start; /* the time of the first */
} cobra_relinker;

/* Close it whether or not this succeeds. */
bool cobra_relinker_open(cobra_relinker *self, cobra_relink_session *session,
                         const cobra_listed_image *listed, cobra_error *error);
void cobra_relinker_close(cobra_relinker *self);

/* Reads the manifest, and loads the counting version that it names, if any. */
bool cobra_relinker_load_cache(cobra_relinker *self, cobra_error *error);

/* Makes a counting version that has the regions which are hot now, too. */
bool cobra_relinker_build_counting(cobra_relinker *self, cobra_error *error);

/* Counts for a moment, finds the phase, and switches to the best version that there is for it. */
bool cobra_relinker_take_burst(cobra_relinker *self, cobra_error *error);

/* Settles on the best version for the current phase. */
bool cobra_relinker_switch(cobra_relinker *self, cobra_error *error);

cobra_manifest_version *cobra_relinker_version_for(cobra_relinker *self, uint32_t phase);

/* The entry of the manifest that serves the current phase, or NULL. */
cobra_manifest_version *cobra_relinker_serving(cobra_relinker *self);

/* Whether a phase, or all of them, have been counted long enough to optimise by. */
bool cobra_relinker_is_trained(const cobra_relinker *self, uint32_t phase);

/* What follows builds optimised versions, and keeps or rolls back each by measurement. `phase` is
 * an index into the manifest, or COBRA_ALL_PHASES. */

/* Builds and loads a version from what has been counted, and goes on as the next function does. */
bool cobra_optimise_phase(cobra_relinker *self, uint32_t phase, cobra_error *error);

/* Decides on an untried version. It stays untried if its phase has ended. */
bool cobra_try_version(cobra_relinker *self, uint32_t phase, cobra_error *error);

/* Whether the current phase's own version prefetches, and another distance is still to be tried. */
bool cobra_can_tune(cobra_relinker *self);

/* Builds that version with the next distance, and keeps the faster of the two. If the phase ends
 * first, the next call goes on from there. */
bool cobra_tune_version(cobra_relinker *self, cobra_error *error);

/* Measures the version that serves the current phase again, and rolls it back if it now loses. */
bool cobra_review_version(cobra_relinker *self, cobra_error *error);

#endif
