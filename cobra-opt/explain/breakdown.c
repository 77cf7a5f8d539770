#include "cobra-opt/explain/breakdown.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "cobra-opt/explain/measured.h"
#include "profile/machine.h"
#include "support/sort.h"

/* The code that counts as in use does this much of the work. */
#define HOT_PART 0.95

typedef struct {
    uint64_t count;
    double operations;
} block_use;

static int most_run_first(const void *left, const void *right) {
    return COBRA_COMPARE(((const block_use *)right)->count, ((const block_use *)left)->count);
}

/* An ideal instruction cache holds the blocks that run most often. */
static void measure_code(cobra_breakdown *self) {
    size_t count = 0;
    for (const cobra_function_costs *f = self->costs.functions; f; f = f->next)
        count += f->record->function->graph.node_count;
    block_use *blocks = xcalloc(count, sizeof *blocks), *end = blocks;
    double work = 0, bytes = 0, done = 0;
    for (const cobra_function_costs *f = self->costs.functions; f; f = f->next) {
        const cobra_function *function = f->record->function;
        for (uint32_t i = 0; function->block_traits && i < function->graph.node_count; i++) {
            if (f->block_counts[i])
                *end++ = (block_use){f->block_counts[i], function->block_traits[i].operations};
            work += (double)f->block_counts[i] * function->block_traits[i].operations;
        }
    }
    qsort(blocks, (size_t)(end - blocks), sizeof *blocks, most_run_first);
    for (const block_use *block = blocks; block < end && done < HOT_PART * work; block++) {
        bytes += COBRA_BYTES_AN_OPERATION * block->operations;
        done += (double)block->count * block->operations;
        if (bytes > COBRA_L1_BYTES && !self->inputs.cold_count)
            self->inputs.cold_count = block->count;
    }
    self->inputs.code_bytes = bytes;
    free(blocks);
}

static int by_id(const void *left, const void *right) {
    const cobra_function_account *a = left, *b = right;
    int order = COBRA_COMPARE(a->function->id, b->function->id);
    return order ? order : COBRA_COMPARE(a->function->shape_hash, b->function->shape_hash);
}

static int compare_to_id(const void *key, const void *item) {
    return COBRA_COMPARE(*(const uint64_t *)key,
                         ((const cobra_function_account *)item)->function->id);
}

cobra_function_account *cobra_breakdown_find(const cobra_breakdown *breakdown, uint64_t id) {
    return bsearch(&id, breakdown->functions, breakdown->count, sizeof *breakdown->functions,
                   compare_to_id);
}

static void list_functions(cobra_breakdown *self) {
    for (const cobra_function_costs *f = self->costs.functions; f; f = f->next)
        self->count++;
    cobra_function_account *next = self->functions = xcalloc(self->count, sizeof *next);
    for (const cobra_function_costs *f = self->costs.functions; f; f = f->next)
        *next++ = (cobra_function_account){
            .unit = f->record->unit, .function = f->record->function, .costs = f};
    qsort(self->functions, self->count, sizeof *next, by_id);
}

static const cobra_function_costs *in_whole(const cobra_breakdown *self,
                                            const cobra_breakdown *whole,
                                            const cobra_function_account *function) {
    const cobra_function_account *found =
        whole == self ? function : cobra_breakdown_find(whole, function->function->id);
    return found && found->function == function->function ? found->costs : NULL;
}

/* The processor learns that a call went astray only as it arrives, so the callee has the samples.
 */
static void move_from_callees(cobra_breakdown *self, cobra_function_account *caller,
                              uint32_t index) {
    const cobra_site *site = &caller->function->sites[index];
    const cobra_site_counts *targets = &caller->costs->record->sites[index];
    if (site->kind != COBRA_SITE_CALL_TARGET || targets->value_count < 2)
        return;
    cobra_cause cause = cobra_estimator_cause(
        &(cobra_estimator){.costs = caller->costs, .function = caller->function},
        COBRA_REASON_INDIRECT_CALL, site->block, site->location);
    cause.minority = fmax(1 - (double)targets->values[0].weight / (double)targets->total, 0);
    double most = COBRA_SLOWEST_MISPREDICTION_CYCLES * cause.minority * cause.executions;
    for (size_t i = 0; i < targets->value_count; i++) {
        cobra_function_account *callee = cobra_breakdown_find(self, targets->values[i].value);
        if (!callee)
            continue;
        double *unexplained = &callee->account.cycles[COBRA_COST_UNEXPLAINED];
        double moved =
            fmin(*unexplained, most * (double)targets->values[i].weight / (double)targets->total);
        *unexplained -= moved;
        cause.weight += moved;
    }
    caller->account.cycles[COBRA_COST_MISPREDICTION] += cause.weight;
    cobra_keep_heavier(&caller->account.causes[COBRA_COST_MISPREDICTION], cause);
}

static void join_shapes(cobra_breakdown *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (kept && self->functions[kept - 1].function->id == self->functions[i].function->id)
            cobra_account_add(&self->functions[kept - 1].account, &self->functions[i].account, 1);
        else
            self->functions[kept++] = self->functions[i];
    }
    self->count = kept;
}

static void read_clock(cobra_breakdown *self, const double *events) {
    double time = 0;
    for (const cobra_function_costs *f = self->costs.functions; f; f = f->next)
        time += f->time_ns;
    self->is_rate_measured = events[COBRA_EVENT_CYCLES] > 0 && time > 0;
    if (self->is_rate_measured)
        self->inputs.cycles_per_ns = events[COBRA_EVENT_CYCLES] / time;
    uint64_t samples = cobra_facts_get(
        self->inputs.facts, (cobra_fact){.kind = COBRA_FACT_SAMPLES, .detail = COBRA_SOURCE_TIMER});
    self->inputs.has_clock = samples && self->costs.time_ns > 0;
    self->cycles = self->costs.time_ns * self->inputs.cycles_per_ns;
    self->sample_cycles = samples ? self->cycles / (double)samples : 0;
}

bool cobra_breakdown_fill(cobra_breakdown *self, const cobra_breakdown *whole, cobra_error *error) {
    if (!cobra_gather_all_costs(self->inputs.records, self->inputs.facts, &self->costs, error))
        return false;
    double all_events[COBRA_ACCOUNTED_EVENTS] = {0};
    for (const cobra_function_costs *f = self->costs.functions; f; f = f->next)
        cobra_sum_events(f, all_events);
    read_clock(self, all_events);
    measure_code(self);
    list_functions(self);
    for (cobra_function_account *f = self->functions; f < self->functions + self->count; f++) {
        double events[COBRA_ACCOUNTED_EVENTS] = {0};
        cobra_estimate_account(&self->inputs, f->costs, in_whole(self, whole, f), &f->account);
        cobra_sum_events(f->costs, events);
        cobra_measure_account(&f->account, events, all_events);
    }
    join_shapes(self);
    bool guesses_mispredictions =
        self->inputs.has_clock && all_events[COBRA_EVENT_MISPREDICTIONS] == 0;
    for (cobra_function_account *f = self->functions; f < self->functions + self->count; f++)
        for (uint32_t site = 0; guesses_mispredictions && site < f->function->site_count; site++)
            move_from_callees(self, f, site);
    for (size_t i = 0; i < self->count; i++)
        cobra_account_add(&self->sum, &self->functions[i].account, 1);
    self->cycles = fmax(self->cycles, cobra_account_total(&self->sum));
    return true;
}

void cobra_breakdown_clear(cobra_breakdown *breakdown) {
    free(breakdown->functions);
    cobra_pool_clear(&breakdown->costs.pool);
    *breakdown = (cobra_breakdown){0};
}
