/* Gives one thread's samples and waits their calling contexts. */
#ifndef COBRA_MONITOR_CONTEXTS_CONTEXT_SAMPLER_H
#define COBRA_MONITOR_CONTEXTS_CONTEXT_SAMPLER_H

#include "binary/code_map.h"
#include "profile/observations/contexts.h"

typedef struct cobra_context_sampler cobra_context_sampler;

/* `thread` is its number in the run. `contexts` and `code` must outlast it. NULL if memory runs
 * out. */
cobra_context_sampler *cobra_context_sampler_new(cobra_contexts *contexts,
                                                 const cobra_code_map *code, pid_t pid, pid_t tid,
                                                 uint32_t thread);
void cobra_context_sampler_free(cobra_context_sampler *self);

/* Brackets the time in which the thread is sampled. Periods are its clock's, in nanoseconds. */
void cobra_context_sampler_start(cobra_context_sampler *self, uint64_t sample_period);
void cobra_context_sampler_stop(cobra_context_sampler *self);

/* Makes an event's samples hold what the sampler needs. Gives the pages that its ring should have,
 * which are otherwise `pages`. */
size_t cobra_context_sampler_request_stacks(const cobra_context_sampler *self,
                                            struct perf_event_attr *attr, size_t pages);

/* Call this before each batch of records. */
void cobra_context_sampler_drain(cobra_context_sampler *self, uint64_t sample_period);

/* Takes in any record. For a sample, `cost` is the fact that it is to add to its context. */
bool cobra_context_sampler_take(cobra_context_sampler *self, const cobra_perf_record *record,
                                cobra_fact cost, cobra_facts *facts, cobra_error *error);

/* Adds the time since the last call, by state. `schedstat` is the thread's file of that name. */
void cobra_context_sampler_poll(cobra_context_sampler *self, int schedstat, cobra_facts *facts);

#endif
