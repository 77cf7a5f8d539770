/* All that `explain` has found, and its forms. Write errors are left in the stream. */
#ifndef COBRA_OPT_EXPLAIN_EXPLANATION_H
#define COBRA_OPT_EXPLAIN_EXPLANATION_H

#include <stdio.h>

#include "cobra-opt/explain/diagnosis.h"
#include "cobra-opt/explain/mix/mix.h"
#include "cobra-opt/explain/what_if/experiment.h"

/* A part that was not asked for is NULL. */
typedef struct cobra_explanation {
    const cobra_diagnosis *diagnosis;
    const cobra_mixes *mixes;
    const cobra_experiment *experiments[COBRA_EXPERIMENT_KINDS];
} cobra_explanation;

void cobra_print_explanation(FILE *out, const cobra_explanation *explanation);
void cobra_write_json_explanation(FILE *out, const cobra_explanation *explanation);

#endif
