#include "cobra-opt/explain/diagnosis.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/explain/by_context.h"
#include "cobra-opt/report/output/name_match.h"
#include "profile/machine.h"
#include "support/sort.h"

static cobra_judged judge(const cobra_account *account, const cobra_survey *survey,
                          const cobra_survey *whole, uint32_t phase) {
    const cobra_cost_inputs *stretch = &survey->stretch;
    double cycles = cobra_account_total(account);
    cobra_grounds grounds = {stretch->has_clock, stretch->model, stretch->has_threads,
                             stretch->has_clock ? cycles / survey->sample_cycles : 0};
    return (cobra_judged){*account, cobra_judge(account, grounds),
                          whole->cycles > 0 ? cycles / whole->cycles : 0, phase, NULL};
}

static int hottest_first(const void *left, const void *right) {
    const cobra_surveyed *a = *(const cobra_surveyed *const *)left;
    const cobra_surveyed *b = *(const cobra_surveyed *const *)right;
    int order = COBRA_COMPARE(cobra_account_total(&b->account), cobra_account_total(&a->account));
    if (!order)
        order = COBRA_COMPARE(b->account.operations, a->account.operations);
    return order ? order : COBRA_COMPARE(a, b);
}

static void choose_functions(cobra_diagnosis *self, const cobra_survey *survey, uint32_t phase,
                             cobra_diagnosis_request request) {
    const cobra_surveyed **ranked = xcalloc(survey->count, sizeof(const cobra_surveyed *));
    for (size_t i = 0; i < survey->count; i++)
        ranked[i] = &survey->functions[i];
    qsort(ranked, survey->count, sizeof(const cobra_surveyed *), hottest_first);
    size_t most = survey->count < request.most_functions ? survey->count : request.most_functions;
    self->functions = xcalloc(most, sizeof *self->functions);
    for (size_t i = 0; i < survey->count && self->count < most; i++)
        if (self->count &&
            cobra_account_total(&ranked[i]->account) < request.least_share * survey->cycles)
            break;
        else if (cobra_name_matches(ranked[i]->function->name, request.globs, request.glob_count))
            self->functions[self->count++] =
                (cobra_diagnosed){.unit = ranked[i]->unit,
                                  .function = ranked[i]->function,
                                  .whole = judge(&ranked[i]->account, survey, survey, phase)};
    free(ranked);
}

static cobra_judged *add_part(cobra_diagnosed *f, cobra_judged part) {
    f->parts = xrealloc(f->parts, (f->part_count + 1) * sizeof *f->parts);
    f->parts[f->part_count] = part;
    return &f->parts[f->part_count++];
}

static bool add_contexts(cobra_diagnosis *self, const cobra_survey *survey, uint32_t phase,
                         cobra_error *error) {
    cobra_placed_samples samples;
    if (!cobra_place_samples(&samples, survey, &self->observations->contexts, error))
        return false;
    cobra_context_account accounts[COBRA_MOST_JUDGED_CONTEXTS];
    for (cobra_diagnosed *f = self->functions; f < self->functions + self->count; f++) {
        const cobra_surveyed *found = cobra_survey_find(survey, f->function->id);
        size_t count = cobra_account_by_context(
            &samples, survey, found, phase == COBRA_NO_PHASE ? found->costs : NULL, accounts);
        for (size_t i = 0; i < count; i++)
            add_part(f, count == 1 ? f->whole : judge(&accounts[i].account, survey, survey, phase))
                ->context = accounts[i].context;
    }
    free(samples.items);
    return true;
}

static void add_phase_verdicts(cobra_diagnosis *self, const cobra_survey *survey,
                               const cobra_survey *whole, uint32_t phase) {
    for (cobra_diagnosed *f = self->functions; f < self->functions + self->count; f++) {
        const cobra_surveyed *found = cobra_survey_find(survey, f->function->id);
        if (found && cobra_account_total(&found->account) > 0)
            add_part(f, judge(&found->account, survey, whole, phase));
    }
}

static bool add_phase(cobra_diagnosis *self, const cobra_profile *profile,
                      const cobra_survey *whole, uint32_t phase, cobra_error *error) {
    const cobra_facts *facts = &self->observations->phases[phase].facts;
    if (!cobra_facts_get(facts,
                         (cobra_fact){.kind = COBRA_FACT_SAMPLES, .detail = COBRA_SOURCE_TIMER}))
        return true;
    cobra_records *records = cobra_records_from_facts(profile, facts, error);
    cobra_survey survey = {.stretch = {records, facts, whole->stretch.model,
                                       whole->stretch.cycles_per_ns,
                                       .has_threads = whole->stretch.has_threads}};
    bool ok = records && cobra_survey_fill(&survey, whole, error);
    if (ok)
        add_phase_verdicts(self, &survey, whole, phase);
    cobra_survey_clear(&survey);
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

static void summarise(cobra_diagnosis *self, const cobra_survey *survey, uint32_t phase) {
    self->gigahertz = survey->stretch.cycles_per_ns;
    self->is_rate_measured = survey->is_rate_measured;
    self->time_ns = survey->costs.time_ns;
    self->program = judge(&survey->sum, survey, survey, phase);
}

/* The model belongs to no phase, so the survey of one needs that of the whole beside it. */
static bool survey_one_phase(cobra_diagnosis *self, const cobra_catalog *catalog,
                             cobra_survey *survey, cobra_error *error) {
    cobra_records *records = cobra_records_new(catalog->profile, error);
    cobra_survey whole = {.stretch = {.records = records, .facts = &self->observations->unphased}};
    bool ok = records && cobra_survey_fill(&whole, &whole, error) &&
              cobra_survey_fill(survey, &whole, error);
    cobra_survey_clear(&whole);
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
    cobra_survey survey = {.stretch = {catalog->records, &findings->facts,
                                       model->sample_weight > 0 ? model : NULL,
                                       request.gigahertz > 0 ? request.gigahertz : COBRA_GIGAHERTZ,
                                       .has_threads = may_have_threads(&observed->timeline)}};
    ok = ok && (is_whole ? cobra_survey_fill(&survey, &survey, error)
                         : survey_one_phase(self, catalog, &survey, error));
    if (ok) {
        summarise(self, &survey, findings->phase);
        choose_functions(self, &survey, findings->phase, request);
        ok = add_contexts(self, &survey, findings->phase, error);
    }
    for (uint32_t id = 0; is_whole && observed->phase_count > 1 && id < observed->phase_count; id++)
        ok = ok && add_phase(self, catalog->profile, &survey, id, error);
    cobra_survey_clear(&survey);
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
