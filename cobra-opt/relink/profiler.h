/* Profiles a running program: swaps a counting version in for a moment, and samples its misses. */
#ifndef COBRA_OPT_RELINK_PROFILER_H
#define COBRA_OPT_RELINK_PROFILER_H

#include "cobra-opt/relink/host/loaded_image.h"
#include "monitor/sampling/sampling.h"
#include "phases/signature.h"
#include "profile/records.h"
#include "profile/store.h"

typedef struct {
    cobra_loaded_image *loaded;
    const cobra_version *version;
    cobra_profile *blank; /* has the version's unit, and no counts */
    const cobra_stored_unit *unit;
    uint64_t ids[COBRA_MOST_REGIONS]; /* by entry: what a call target is recorded as */
    cobra_known_unit known;
    cobra_process_sampler *sampler;
} cobra_profiler;

/* What some bursts have seen. A zeroed one is empty. */
typedef struct {
    cobra_facts facts;
    uint64_t time_ns;      /* the host's CPU time */
    uint64_t value_weight; /* of all tables */
    /* The commonest call target that is a region outside the counting version. */
    uint64_t missing_target_weight;
    uint32_t missing_target;
} cobra_bursts_seen;

/* Close it whether or not this succeeds. */
bool cobra_profiler_open(cobra_profiler *profiler, cobra_loaded_image *loaded,
                         const cobra_version *counting, cobra_error *error);
void cobra_profiler_close(cobra_profiler *profiler);

/* Counts for `length_ns`, and goes back to the settled version. */
bool cobra_profiler_take_burst(cobra_profiler *profiler, uint64_t length_ns,
                               cobra_bursts_seen *burst, cobra_error *error);

/* The entry of the counting version that a function of its unit is, or COBRA_NO_REGION. */
uint32_t cobra_profiler_entry_of(const cobra_profiler *profiler, const cobra_function *function);

/* Writes a profile for -fcobra-use. */
bool cobra_profiler_write(const cobra_profiler *profiler, const cobra_facts *facts,
                          const char *path, cobra_error *error);

/* The signature of the bursts. It has no paths if too little was counted. A later counting version
 * with more regions gives the same signature for the same behaviour. */
bool cobra_sign_bursts(const cobra_profiler *profiler, const cobra_bursts_seen *seen,
                       cobra_signature *signature, cobra_error *error);

/* Chooses, by entry, the functions whose calls a trial will count as work. */
bool cobra_choose_work_counters(const cobra_profiler *profiler, const cobra_bursts_seen *seen,
                                bool counts_work[COBRA_MOST_REGIONS], cobra_error *error);

#endif
