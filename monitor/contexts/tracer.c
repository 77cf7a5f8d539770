#include "monitor/contexts/tracer.h"

#include <stdlib.h>

#include "monitor/contexts/full_stacks.h"
#include "monitor/contexts/waits.h"

/* Rings are locked memory, of which a user usually has 8 MB. So the first threads get the most.
 * The more threads are busy, the sooner each ring is emptied. */
typedef struct {
    size_t most_threads;
    uint32_t window;
    size_t sample_pages, full_stack_pages;
} allowance;

static const allowance ALLOWANCES[] = {
    {4, COBRA_STACK_WINDOW, 128, 32},
    {16, COBRA_STACK_WINDOW / 4, 16, 8},
    {SIZE_MAX, 0, 4, 4},
};
static size_t allowance_users[sizeof ALLOWANCES / sizeof *ALLOWANCES];

static cobra_walk walk;

struct cobra_tracer {
    const cobra_code_map *code;
    const allowance *allowed; /* while it is started */
    cobra_height_map heights;
    cobra_full_stacks full_stacks;
    cobra_waits waits;
};

cobra_tracer *cobra_tracer_new(cobra_contexts *contexts, const cobra_code_map *code, pid_t pid,
                               pid_t tid, uint32_t thread) {
    cobra_tracer *tracer = malloc(sizeof *tracer);
    thread = thread < COBRA_LAST_CONTEXT_THREAD ? thread : COBRA_LAST_CONTEXT_THREAD;
    if (tracer)
        *tracer = (cobra_tracer){.code = code,
                                 .heights.contexts = contexts,
                                 .waits = {.pid = pid, .tid = tid, .thread = thread}};
    return tracer;
}

void cobra_tracer_free(cobra_tracer *tracer) {
    if (tracer)
        cobra_height_map_clear(&tracer->heights);
    free(tracer);
}

void cobra_tracer_start(cobra_tracer *tracer, uint64_t sample_period) {
    size_t rank = 0;
    while (allowance_users[rank] == ALLOWANCES[rank].most_threads)
        rank++;
    allowance_users[rank]++;
    tracer->allowed = &ALLOWANCES[rank];
    cobra_full_stacks_start(&tracer->full_stacks, tracer->waits.tid, sample_period,
                            tracer->allowed->full_stack_pages);
}

void cobra_tracer_stop(cobra_tracer *tracer) {
    if (!tracer->allowed)
        return;
    allowance_users[tracer->allowed - ALLOWANCES]--;
    tracer->allowed = NULL;
    cobra_stream_close(&tracer->full_stacks.stream);
}

/* Hardware events are several, and fire half as often as the clock. */
size_t cobra_tracer_widen(const cobra_tracer *tracer, struct perf_event_attr *attr, size_t pages) {
    bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK;
    cobra_ask_for_stack(attr, tracer->allowed->window / (is_clock ? 1 : 4));
    size_t wanted = tracer->allowed->sample_pages / (is_clock ? 1 : 8);
    return wanted > pages ? wanted : pages;
}

void cobra_tracer_learn(cobra_tracer *tracer, uint64_t sample_period) {
    cobra_full_stacks_drain(&tracer->full_stacks, sample_period, tracer->code, &tracer->heights,
                            &walk);
}

bool cobra_tracer_take(cobra_tracer *tracer, const cobra_perf_record *record, cobra_fact cost,
                       cobra_facts *facts, cobra_error *error) {
    cobra_stack stack;
    if (record->kind != COBRA_PERF_SAMPLE || !cost.count)
        return true;
    walk.count = 0;
    if (cobra_stack_of(&record->sample, &stack))
        cobra_unwind(tracer->code, &stack, &walk);
    cobra_inference found = cobra_infer_context(&tracer->heights, &walk, false);
    cost.detail = cobra_context_detail(found.context, tracer->waits.thread);
    cobra_fact tally = {.kind = COBRA_FACT_CONTEXT_SAMPLES, .detail = found.certainty, .count = 1};
    return cobra_facts_add(facts, cost, error) && cobra_facts_add(facts, tally, error);
}

void cobra_tracer_poll(cobra_tracer *tracer, int schedstat, cobra_facts *facts) {
    cobra_waits_poll(&tracer->waits, schedstat, tracer->code, &tracer->heights, &walk, facts);
}
