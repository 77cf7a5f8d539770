#include "monitor/contexts/context_sampler.h"

#include <stdlib.h>

#include "monitor/contexts/full_stacks.h"
#include "monitor/contexts/waits.h"

/* Rings are locked memory, of which a user usually has 8 MB. So the first threads get the most.
 * The more threads are busy, the sooner each ring is emptied. */
typedef struct {
    size_t most_threads;
    uint32_t window;
    size_t sample_pages, full_stack_pages;
} ring_budget;

static const ring_budget RING_BUDGETS[] = {
    {4, COBRA_STACK_WINDOW, 128, 32},
    {16, COBRA_STACK_WINDOW / 4, 16, 8},
    {SIZE_MAX, 0, 4, 4},
};
static size_t ring_budget_users[sizeof RING_BUDGETS / sizeof *RING_BUDGETS];

static cobra_walk walk;

struct cobra_context_sampler {
    const cobra_code_map *code;
    const ring_budget *budget; /* while it is started */
    cobra_height_map heights;
    cobra_full_stacks full_stacks;
    cobra_waits waits;
};

cobra_context_sampler *cobra_context_sampler_new(cobra_contexts *contexts,
                                                 const cobra_code_map *code, pid_t pid, pid_t tid,
                                                 uint32_t thread) {
    cobra_context_sampler *self = malloc(sizeof *self);
    thread = thread < COBRA_LAST_CONTEXT_THREAD ? thread : COBRA_LAST_CONTEXT_THREAD;
    if (self)
        *self = (cobra_context_sampler){.code = code,
                                        .heights.contexts = contexts,
                                        .waits = {.pid = pid, .tid = tid, .thread = thread}};
    return self;
}

void cobra_context_sampler_free(cobra_context_sampler *self) {
    if (self)
        cobra_height_map_clear(&self->heights);
    free(self);
}

void cobra_context_sampler_start(cobra_context_sampler *self, uint64_t sample_period) {
    size_t rank = 0;
    while (ring_budget_users[rank] == RING_BUDGETS[rank].most_threads)
        rank++;
    ring_budget_users[rank]++;
    self->budget = &RING_BUDGETS[rank];
    cobra_full_stacks_start(&self->full_stacks, self->waits.tid, sample_period,
                            self->budget->full_stack_pages);
}

void cobra_context_sampler_stop(cobra_context_sampler *self) {
    if (!self->budget)
        return;
    ring_budget_users[self->budget - RING_BUDGETS]--;
    self->budget = NULL;
    cobra_stream_close(&self->full_stacks.stream);
}

/* Hardware events are several, and fire half as often as the clock. */
size_t cobra_context_sampler_request_stacks(const cobra_context_sampler *self,
                                            struct perf_event_attr *attr, size_t pages) {
    bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK;
    cobra_ask_for_stack(attr, self->budget->window / (is_clock ? 1 : 4));
    size_t wanted = self->budget->sample_pages / (is_clock ? 1 : 8);
    return wanted > pages ? wanted : pages;
}

void cobra_context_sampler_drain(cobra_context_sampler *self, uint64_t sample_period) {
    cobra_full_stacks_drain(&self->full_stacks, sample_period, self->code, &self->heights, &walk);
}

bool cobra_context_sampler_take(cobra_context_sampler *self, const cobra_perf_record *record,
                                cobra_fact cost, cobra_facts *facts, cobra_error *error) {
    cobra_stack stack;
    if (record->kind != COBRA_PERF_SAMPLE || !cost.count)
        return true;
    walk.count = 0;
    if (cobra_stack_of(&record->sample, &stack))
        cobra_unwind(self->code, &stack, &walk);
    cobra_inference found = cobra_infer_context(&self->heights, &walk, false);
    cost.detail = cobra_context_detail(found.context, self->waits.thread);
    cobra_fact tally = {.kind = COBRA_FACT_CONTEXT_SAMPLES, .detail = found.certainty, .count = 1};
    return cobra_facts_add(facts, cost, error) && cobra_facts_add(facts, tally, error);
}

void cobra_context_sampler_poll(cobra_context_sampler *self, int schedstat, cobra_facts *facts) {
    cobra_waits_poll(&self->waits, schedstat, self->code, &self->heights, &walk, facts);
}
