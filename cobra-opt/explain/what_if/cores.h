/* Splits the cores that share a last-level cache between a command and its stressors. */
#ifndef COBRA_OPT_EXPLAIN_WHAT_IF_CORES_H
#define COBRA_OPT_EXPLAIN_WHAT_IF_CORES_H

#include <sched.h>
#include <stddef.h>

#include "support/error.h"

typedef struct {
    cpu_set_t command, stressors;      /* no core is in both, and no two stressors are on one */
    size_t cache_bytes, private_bytes; /* of the last level, and of the one before */
} cobra_cores;

/* Stressors get half of the cores, or `most_stressors` if that is less. Fails, with the reason, if
 * this process may not use two that share a cache. */
bool cobra_split_cores(cobra_cores *cores, int most_stressors, cobra_error *error);

#endif
