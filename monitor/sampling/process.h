/* What the samplers of one process's threads share. */
#ifndef COBRA_MONITOR_SAMPLING_PROCESS_H
#define COBRA_MONITOR_SAMPLING_PROCESS_H

#include "monitor/sampling/attribution.h"
#include "monitor/sampling/sampling.h"
#include "monitor/sampling/watch.h"
#include "perf/choice.h"

struct cobra_process_sampler {
    pid_t pid;
    cobra_event_choice choice;
    cobra_code_map code;
    bool wants_contexts;
    cobra_code_map all_code; /* with what is not instrumented, if it wants contexts */
    cobra_attribution attribution;
    cobra_watcher watcher;
};

#endif
