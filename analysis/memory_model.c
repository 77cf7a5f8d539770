#include "analysis/memory_model.h"
#include "profile/machine.h"

#include <stdlib.h>

/* An access's samples and its reuses are drawn apart, so they differ by chance. Only a difference
 * of this many standard deviations is taken for first uses. */
#define LEAST_DEVIATIONS 4

/* A line that changes hands once, as when a thread is joined, is now and then sampled. */
#define LEAST_SHARING_SAMPLES 4

static void survey(cobra_modelled_program *model, double samples) {
    double accesses = 0;
    uint64_t most_runs = 0;
    for (const cobra_fact *fact = model->sorted; fact < model->sorted + model->fact_count; fact++) {
        if (fact->kind == COBRA_FACT_ACCESSES) {
            accesses += (double)fact->count;
        } else if (fact->kind == COBRA_FACT_REUSE && fact->detail < COBRA_REUSE_BUCKETS) {
            model->program.reused[fact->detail] += (double)fact->count;
        } else if (fact->kind == COBRA_FACT_CACHE_SIZE && fact->count > most_runs) {
            most_runs = fact->count;
            model->cache_bytes = fact->detail;
        }
    }
    /* Each line has one last use, which is never reused, and so one first use. */
    double reused = cobra_reuses_total(&model->program);
    model->program.first_uses = accesses > reused ? accesses - reused : 0;
    model->is_cache_assumed = !most_runs;
    model->sample_weight = samples > 0 ? accesses / samples : 0;
}

bool cobra_model_open(cobra_modelled_program *model, const cobra_facts *facts, cobra_error *error) {
    *model = (cobra_modelled_program){.cache_bytes = COBRA_L3_BYTES};
    model->sorted = cobra_facts_sorted(facts, &model->fact_count, error);
    if (!model->sorted)
        return false;
    cobra_fact samples = {.kind = COBRA_FACT_SAMPLES, .detail = COBRA_SOURCE_MODEL};
    survey(model, (double)cobra_facts_get(facts, samples));
    cobra_statstack_solve(&model->stack, &model->program);
    return true;
}

void cobra_model_close(cobra_modelled_program *model) {
    free(model->sorted);
    model->sorted = NULL;
}

cobra_fact_list cobra_model_facts(const cobra_modelled_program *model, const cobra_record *record,
                                  uint32_t access, uint32_t kind) {
    uint32_t point = record->first_point + record->function->graph.node_count + access;
    cobra_fact_list all = cobra_facts_of_kind((cobra_fact_list){model->sorted, model->fact_count},
                                              record->unit_checksum, kind);
    size_t first = 0, count = 0;
    for (size_t end = all.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (all.items[middle].index < point)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + count < all.count && all.items[first + count].index == point)
        count++;
    return (cobra_fact_list){all.items + first, count};
}

/* Adds up the facts by detail, and returns the total. */
static double spread(cobra_fact_list facts, double *by_detail, size_t size) {
    double total = 0;
    for (size_t i = 0; i < facts.count && facts.items[i].detail < size; i++)
        total += by_detail[facts.items[i].detail] = (double)facts.items[i].count;
    return total;
}

void cobra_model_access(const cobra_modelled_program *model, const cobra_record *record,
                        uint32_t access, cobra_modelled_access *result) {
    *result = (cobra_modelled_access){0};
    spread(cobra_model_facts(model, record, access, COBRA_FACT_ACCESSES), &result->executions, 1);
    double reused = spread(cobra_model_facts(model, record, access, COBRA_FACT_REUSE),
                           result->reuses.reused, COBRA_REUSE_BUCKETS);
    double excess = result->executions - reused;
    double variance = (result->executions + reused) * model->sample_weight;
    if (excess > 0 && excess * excess > LEAST_DEVIATIONS * LEAST_DEVIATIONS * variance)
        result->reuses.first_uses = excess;
    double shared = spread(cobra_model_facts(model, record, access, COBRA_FACT_SHARING),
                           result->sharing, COBRA_SHARING_FALSE + 1);
    if (shared < LEAST_SHARING_SAMPLES * model->sample_weight)
        for (int kind = 0; kind <= COBRA_SHARING_FALSE; kind++)
            result->sharing[kind] = 0;
}
