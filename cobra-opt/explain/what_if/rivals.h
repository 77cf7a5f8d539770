/* Threads that run a load beside something else, each on a core of its own. */
#ifndef COBRA_OPT_EXPLAIN_WHAT_IF_RIVALS_H
#define COBRA_OPT_EXPLAIN_WHAT_IF_RIVALS_H

#include <sched.h>

#include "cobra-opt/explain/what_if/loads.h"
#include "support/error.h"

typedef struct cobra_rivals cobra_rivals;

/* Returns once they have been through their memory twice. NULL if a thread cannot be started. */
cobra_rivals *cobra_rivals_start(const cpu_set_t *cpus, cobra_load load, cobra_error *error);

/* Ends and frees them. Returns the bytes a second that they have passed since the start returned.
 */
double cobra_rivals_stop(cobra_rivals *rivals);

#endif
