/* The accounts of all functions in one stretch of a profile: the whole of it, or a phase. */
#ifndef COBRA_OPT_EXPLAIN_BREAKDOWN_H
#define COBRA_OPT_EXPLAIN_BREAKDOWN_H

#include "cobra-opt/explain/estimator.h"

/* All copies of a function that have its id. */
typedef struct {
    const cobra_unit *unit;
    const cobra_function *function;
    const cobra_function_costs *costs; /* of the first shape */
    cobra_account account;
} cobra_function_account;

typedef struct {
    cobra_cost_inputs inputs;
    cobra_costs costs;
    size_t count;
    cobra_function_account *functions; /* by id */
    cobra_account sum;
    double cycles;        /* with those outside instrumented code */
    double sample_cycles; /* that one sample stands for */
    bool is_rate_measured;
} cobra_breakdown;

/* Set records, facts, model, cycles_per_ns and has_threads in `inputs` first. `whole` is the
 * breakdown of the whole profile, and may be `breakdown`. Clear it whether or not this succeeds. */
bool cobra_breakdown_fill(cobra_breakdown *breakdown, const cobra_breakdown *whole,
                          cobra_error *error);
void cobra_breakdown_clear(cobra_breakdown *breakdown);

/* NULL if the function did not run. */
cobra_function_account *cobra_breakdown_find(const cobra_breakdown *breakdown, uint64_t id);

#endif
