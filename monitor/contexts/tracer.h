/* Gives one thread's samples and waits their calling contexts. */
#ifndef COBRA_MONITOR_CONTEXTS_TRACER_H
#define COBRA_MONITOR_CONTEXTS_TRACER_H

#include "binary/code_map.h"
#include "profile/observations/contexts.h"

typedef struct cobra_tracer cobra_tracer;

/* `thread` is its number in the run. `contexts` and `code` must outlast it. NULL if memory runs
 * out. */
cobra_tracer *cobra_tracer_new(cobra_contexts *contexts, const cobra_code_map *code, pid_t pid,
                               pid_t tid, uint32_t thread);
void cobra_tracer_free(cobra_tracer *tracer);

/* Brackets the time in which the thread is sampled. Periods are its clock's, in nanoseconds. */
void cobra_tracer_start(cobra_tracer *tracer, uint64_t sample_period);
void cobra_tracer_stop(cobra_tracer *tracer);

/* Makes an event's samples hold what the tracer needs. Gives the pages that its ring should have,
 * which are otherwise `pages`. */
size_t cobra_tracer_widen(const cobra_tracer *tracer, struct perf_event_attr *attr, size_t pages);

/* Call this before each batch of records. */
void cobra_tracer_learn(cobra_tracer *tracer, uint64_t sample_period);

/* Takes in any record. For a sample, `cost` is the fact that it is to add to its context. */
bool cobra_tracer_take(cobra_tracer *tracer, const cobra_perf_record *record, cobra_fact cost,
                       cobra_facts *facts, cobra_error *error);

/* Adds the time since the last call, by state. `schedstat` is the thread's file of that name. */
void cobra_tracer_poll(cobra_tracer *tracer, int schedstat, cobra_facts *facts);

#endif
