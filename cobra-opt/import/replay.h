/* Follows a recording's processes through their forks and mappings, and traces its samples. */
#ifndef COBRA_OPT_IMPORT_REPLAY_H
#define COBRA_OPT_IMPORT_REPLAY_H

#include "cobra-opt/import/history.h"
#include "profile/records.h"

typedef struct {
    uint64_t samples; /* of events that measure something */
    uint64_t traced;  /* of those, the ones in the profile's code */
    uint64_t lost;
    cobra_miss_source source;
    cobra_error left_out; /* why an instrumented binary was; or empty */
} cobra_import_summary;

/* Adds the recording's facts. Fails, with the cause, if none of its samples can be traced. */
bool cobra_replay(const cobra_perf_history *history, const cobra_records *records,
                  cobra_facts *facts, cobra_import_summary *summary, cobra_error *error);

#endif
