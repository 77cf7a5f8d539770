/* COBRA_LOG: one JSON object a line. */
#ifndef COBRA_MONITOR_LOG_H
#define COBRA_MONITOR_LOG_H

#include <json-c/json.h>

#include "profile/format/run_layout.h"

/* An event with the keys that all have. `time_ns` is by the monotonic clock. */
json_object *cobra_log_event_new(const cobra_run *run, const char *kind, uint64_t time_ns);

/* Appends the event to the run's log, if it has one, and frees the event. */
void cobra_log_event(const cobra_run *run, json_object *event);

/* Logs a change of phase. `name` may be empty. */
void cobra_log_phase(const cobra_run *run, uint64_t time_ns, uint32_t phase, const char *name);

#endif
