/* COBRA_LOG: one JSON object a line. */
#ifndef COBRA_MONITOR_LOG_H
#define COBRA_MONITOR_LOG_H

#include "profile/format/run_layout.h"

/* Appends a change of phase to the run's log, if it has one. `name` may be empty. */
void cobra_log_phase(const cobra_run *run, uint64_t time_ns, uint32_t phase, const char *name);

struct json_object;
void cobra_log_event(const cobra_run *run, struct json_object *event);

#endif
