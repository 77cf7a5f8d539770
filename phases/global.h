/* Combines the phases of a process's threads into global phases. While all busy threads are in one
 * phase, that is the global phase. Otherwise their set is a phase of its own. */
#ifndef COBRA_PHASES_GLOBAL_H
#define COBRA_PHASES_GLOBAL_H

#include "phases/table.h"

typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t phase;
    bool is_light; /* its thread was mostly blocked, so it counts only while no other is busy */
} cobra_phase_span;

/* Called for each piece of the global timeline, in order. Idle time has COBRA_NO_PHASE. */
typedef void cobra_global_sink(void *owner, uint32_t phase, uint64_t start_ns, uint64_t end_ns);

/* Stretches of one phase that touch are joined, so this does not limit the number of threads. */
enum { COBRA_MOST_STRETCHES = 256 };

typedef struct {
    cobra_phase_table *table;
    cobra_global_sink *sink;
    void *owner;
    uint32_t current;
    uint64_t swept_ns;
    uint64_t held_parts, held_since_ns; /* a set that has not yet lasted long enough to count */
    uint32_t stretch_count;
    cobra_phase_span stretches[COBRA_MOST_STRETCHES];
} cobra_global;

void cobra_global_start(cobra_global *global, cobra_phase_table *table, cobra_global_sink *sink,
                        void *owner);

/* Tells what one thread did. Any part that lies before the last advance is ignored. */
void cobra_global_add(cobra_global *global, cobra_phase_span stretch);

/* Says that all threads have been heard up to this time. */
void cobra_global_advance(cobra_global *global, uint64_t until_ns);

/* Passes on all that is left. */
void cobra_global_flush(cobra_global *global);

#endif
