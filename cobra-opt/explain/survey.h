/* The accounts of all functions in one stretch of a profile: the whole of it, or a phase. */
#ifndef COBRA_OPT_EXPLAIN_SURVEY_H
#define COBRA_OPT_EXPLAIN_SURVEY_H

#include "cobra-opt/explain/estimator.h"

/* All copies of a function that have its id. */
typedef struct {
    const cobra_unit *unit;
    const cobra_function *function;
    const cobra_function_costs *costs; /* of the first shape */
    cobra_account account;
} cobra_surveyed;

typedef struct {
    cobra_cost_inputs stretch;
    cobra_costs costs;
    size_t count;
    cobra_surveyed *functions; /* by id */
    cobra_account sum;
    double cycles;        /* with those outside instrumented code */
    double sample_cycles; /* that one sample stands for */
    bool is_rate_measured;
} cobra_survey;

/* Set the stretch's records, facts, model, cycles_per_ns and has_threads first. `whole` is the
 * survey of the whole profile, and may be `survey`. Clear it whether or not this succeeds. */
bool cobra_survey_fill(cobra_survey *survey, const cobra_survey *whole, cobra_error *error);
void cobra_survey_clear(cobra_survey *survey);

/* NULL if the function did not run. */
cobra_surveyed *cobra_survey_find(const cobra_survey *survey, uint64_t id);

#endif
