/* Finds the branches behind a thread's hot counters. A select counts as a branch. */
#ifndef COBRA_MONITOR_SAMPLING_HOT_BRANCHES_H
#define COBRA_MONITOR_SAMPLING_HOT_BRANCHES_H

#include "monitor/sampling/predictor.h"
#include "monitor/sampling/sampling.h"
#include "support/vector.h"

/* Names a branch as its facts do. It has no padding, so it can be a key. */
typedef struct {
    uint64_t unit;
    uint32_t kind, index;
} cobra_branch_key;

/* Each time that `counter` grows, the branch has gone one way. A select has just one traversal. */
typedef struct {
    cobra_branch_key branch;
    const cobra_hot_counter *counter;
    cobra_branch_outcome outcome;
    uint64_t select_runs; /* zero unless it is a select */
} cobra_traversal;

typedef COBRA_VECTOR(cobra_traversal) cobra_traversals;

/* Lists the traversal of each counter through each branch, in the order of the branches, and
 * hottest first within one. It sorts the counters. Some are left out if memory runs out. */
cobra_traversals cobra_list_traversals(cobra_hot_counter *counters, size_t count);

#endif
