/* What the samplers of one process's threads share. */
#ifndef COBRA_SAMPLING_PROCESS_H
#define COBRA_SAMPLING_PROCESS_H

#include "runtime/monitor/sampling.h"
#include "runtime/monitor/sampling/attribution.h"
#include "runtime/monitor/sampling/choice.h"
#include "runtime/monitor/sampling/watch.h"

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
