#include "cobra-opt/explain/diagnosis.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/explain/by_context.h"
#include "cobra-opt/report/output/name_match.h"
#include "profile/machine.h"
#include "support/sort.h"

static cobra_judged judge(const cobra_account *account, const cobra_breakdown *breakdown,
                          const cobra_breakdown *whole, uint32_t phase) {
    const cobra_cost_inputs *inputs = &breakdown->inputs;
    double cycles = cobra_account_total(account);
    cobra_data_kinds data = {inputs->has_clock, inputs->model, inputs->has_threads,
                             inputs->has_clock ? cycles / breakdown->sample_cycles : 0};
    return (cobra_judged){*account, cobra_judge(account, data),
                          whole->cycles > 0 ? cycles / whole->cycles : 0, phase, NULL};
}

static int hottest_first(const void *left, const void *right) {
    const cobra_function_account *a = *(const cobra_function_account *const *)left;
    const cobra_function_account *b = *(const cobra_function_account *const *)right;
    int order = COBRA_COMPARE(cobra_account_total(&b->account), cobra_account_total(&a->account));
    if (!order)
        order = COBRA_COMPARE(b->account.operations, a->account.operations);
    return order ? order : COBRA_COMPARE(a, b);
}

static void choose_functions(cobra_diagnosis *self, const cobra_breakdown *breakdown,
                             uint32_t phase, cobra_diagnosis_request request) {
    const cobra_function_account **ranked =
        xcalloc(breakdown->count, sizeof(const cobra_function_account *));
    for (size_t i = 0; i < breakdown->count; i++)
        ranked[i] = &breakdown->functions[i];
    qsort(ranked, breakdown->count, sizeof(const cobra_function_account *), hottest_first);
    size_t most =
        breakdown->count < request.most_functions ? breakdown->count : request.most_functions;
    self->functions = xcalloc(most, sizeof *self->functions);
    for (size_t i = 0; i < breakdown->count && self->count < most; i++)
        if (self->count &&
            cobra_account_total(&ranked[i]->account) < request.least_share * breakdown->cycles)
            break;
        else if (cobra_name_matches(ranked[i]->function->name, request.globs, request.glob_count))
            self->functions[self->count++] =
                (cobra_diagnosed){.unit = ranked[i]->unit,
                                  .function = ranked[i]->function,
                                  .whole = judge(&ranked[i]->account, breakdown, breakdown, phase)};
    free(ranked);
}

static cobra_judged *add_part(cobra_diagnosed *f, cobra_judged part) {
    f->parts = xrealloc(f->parts, (f->part_count + 1) * sizeof *f->parts);
    f->parts[f->part_count] = part;
    return &f->parts[f->part_count++];
}

static bool add_contexts(cobra_diagnosis *self, const cobra_breakdown *breakdown, uint32_t phase,
                         cobra_error *error) {
    cobra_point_times samples;
    if (!cobra_place_samples(&samples, breakdown, &self->observations->contexts, error))
        return false;
    cobra_context_account accounts[COBRA_MOST_JUDGED_CONTEXTS];
    for (cobra_diagnosed *f = self->functions; f < self->functions + self->count; f++) {
        const cobra_function_account *found = cobra_breakdown_find(breakdown, f->function->id);
        size_t count = cobra_account_by_context(
            &samples, breakdown, found, phase == COBRA_NO_PHASE ? found->costs : NULL, accounts);
        for (size_t i = 0; i < count; i++)
            add_part(f, count == 1 ? f->whole
                                   : judge(&accounts[i].account, breakdown, breakdown, phase))
                ->context = accounts[i].context;
    }
    free(samples.items);
    return true;
}

static void add_phase_verdicts(cobra_diagnosis *self, const cobra_breakdown *breakdown,
                               const cobra_breakdown *whole, uint32_t phase) {
    for (cobra_diagnosed *f = self->functions; f < self->functions + self->count; f++) {
        const cobra_function_account *found = cobra_breakdown_find(breakdown, f->function->id);
        if (found && cobra_account_total(&found->account) > 0)
            add_part(f, judge(&found->account, breakdown, whole, phase));
    }
}

static bool add_phase(cobra_diagnosis *self, const cobra_profile *profile,
                      const cobra_breakdown *whole, uint32_t phase, cobra_error *error) {
    const cobra_facts *facts = &self->observations->phases[phase].facts;
    if (!cobra_facts_get(facts,
                         (cobra_fact){.kind = COBRA_FACT_SAMPLES, .detail = COBRA_SOURCE_TIMER}))
        return true;
    cobra_records *records = cobra_records_from_facts(profile, facts, error);
    cobra_breakdown breakdown = {.inputs = {records, facts, whole->inputs.model,
                                            whole->inputs.cycles_per_ns,
                                            .has_threads = whole->inputs.has_threads}};
    bool ok = records && cobra_breakdown_fill(&breakdown, whole, error);
    if (ok)
        add_phase_verdicts(self, &breakdown, whole, phase);
    cobra_breakdown_clear(&breakdown);
    cobra_records_free(records);
    return ok;
}

/* Imported samples have no timeline, so their threads are taken for granted. */
static bool may_have_threads(const cobra_timeline *timeline) {
    for (size_t i = 1; i < timeline->threads.count; i++)
        if (timeline->threads.items[i].thread != timeline->threads.items[0].thread)
            return true;
    return !timeline->global.count;
}

static void summarise(cobra_diagnosis *self, const cobra_breakdown *breakdown, uint32_t phase) {
    self->gigahertz = breakdown->inputs.cycles_per_ns;
    self->is_rate_measured = breakdown->is_rate_measured;
    self->time_ns = breakdown->costs.time_ns;
    self->program = judge(&breakdown->sum, breakdown, breakdown, phase);
}

/* The model belongs to no phase, so the breakdown of one needs that of the whole beside it. */
static bool break_down_phase(cobra_diagnosis *self, const cobra_catalog *catalog,
                             cobra_breakdown *breakdown, cobra_error *error) {
    cobra_records *records = cobra_records_new(catalog->profile, error);
    cobra_breakdown whole = {
        .inputs = {.records = records, .facts = &self->observations->unphased}};
    bool ok = records && cobra_breakdown_fill(&whole, &whole, error) &&
              cobra_breakdown_fill(breakdown, &whole, error);
    cobra_breakdown_clear(&whole);
    cobra_records_free(records);
    return ok;
}

bool cobra_diagnose(cobra_diagnosis *self, const cobra_catalog *catalog,
                    const cobra_findings *findings, cobra_diagnosis_request request,
                    cobra_error *error) {
    const cobra_observations *observed = findings->observations;
    *self =
        (cobra_diagnosis){.observations = observed, .has_estimated_counts = findings->is_estimate};
    bool is_whole = findings->phase == COBRA_NO_PHASE;
    cobra_modelled_program *model = xmalloc(sizeof *model);
    bool ok = cobra_model_open(model, &observed->unphased, error);
    cobra_breakdown breakdown = {
        .inputs = {catalog->records, &findings->facts, model->sample_weight > 0 ? model : NULL,
                   request.gigahertz > 0 ? request.gigahertz : COBRA_GIGAHERTZ,
                   .has_threads = may_have_threads(&observed->timeline)}};
    ok = ok && (is_whole ? cobra_breakdown_fill(&breakdown, &breakdown, error)
                         : break_down_phase(self, catalog, &breakdown, error));
    if (ok) {
        summarise(self, &breakdown, findings->phase);
        choose_functions(self, &breakdown, findings->phase, request);
        ok = add_contexts(self, &breakdown, findings->phase, error);
    }
    for (uint32_t id = 0; is_whole && observed->phase_count > 1 && id < observed->phase_count; id++)
        ok = ok && add_phase(self, catalog->profile, &breakdown, id, error);
    cobra_breakdown_clear(&breakdown);
    cobra_model_close(model);
    free(model);
    return ok;
}

void cobra_diagnosis_clear(cobra_diagnosis *diagnosis) {
    for (size_t i = 0; i < diagnosis->count; i++)
        free(diagnosis->functions[i].parts);
    free(diagnosis->functions);
    *diagnosis = (cobra_diagnosis){0};
}
