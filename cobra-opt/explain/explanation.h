/* All that `explain` has found, and its forms. Write errors are left in the stream. */
#ifndef COBRA_OPT_EXPLAIN_EXPLANATION_H
#define COBRA_OPT_EXPLAIN_EXPLANATION_H

#include <stdio.h>

#include "cobra-opt/explain/diagnosis.h"

/* A part that was not asked for is NULL. */
typedef struct {
    const cobra_diagnosis *diagnosis;
} cobra_explanation;

void cobra_print_explanation(FILE *out, const cobra_explanation *explanation);
bool cobra_write_json_explanation(FILE *out, const cobra_explanation *explanation,
                                  cobra_error *error);

/* A cost with less of the cycles than this is not shown to people. */
#define COBRA_LEAST_SHOWN_COST 0.005

#endif
