/* Finds the forks behind a thread's hot counters: the branches and selects that go several ways. */
#ifndef COBRA_MONITOR_SAMPLING_FORKS_H
#define COBRA_MONITOR_SAMPLING_FORKS_H

#include "monitor/sampling/predictor.h"
#include "monitor/sampling/sampling.h"
#include "support/vector.h"

/* Names a fork as its facts do. It has no padding, so it can be a key. */
typedef struct {
    uint64_t unit;
    uint32_t kind, index;
} cobra_fork_key;

/* Each time that `counter` grows, the fork has gone one way. A select has just one passage. */
typedef struct {
    cobra_fork_key fork;
    const cobra_hot_counter *counter;
    cobra_branch_outcome outcome;
    uint64_t select_runs; /* zero for a branch */
} cobra_passage;

typedef COBRA_VECTOR(cobra_passage) cobra_passages;

/* Lists the passage of each counter through each fork, in the order of the forks, and hottest
 * first within one. It sorts the counters. Some are left out if memory runs out. */
cobra_passages cobra_list_passages(cobra_hot_counter *counters, size_t count);

#endif
