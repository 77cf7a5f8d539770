/* Prints the phases: a table, the timeline, and what sets each apart. */
#ifndef COBRA_OPT_REPORT_OBSERVED_PHASE_TEXT_H
#define COBRA_OPT_REPORT_OBSERVED_PHASE_TEXT_H

#include <stdio.h>

#include "cobra-opt/report/model/findings.h"
#include "cobra-opt/report/output/json.h"

/* Prints nothing if there are no phases. Only the `most` longest are listed. */
bool cobra_print_phases(FILE *out, const cobra_findings *findings, const cobra_profile *profile,
                        size_t most, cobra_error *error);

/* Prints "phase 2", with its name and its parts if it has them. */
void cobra_print_phase_title(FILE *out, const cobra_observations *observations, uint32_t id);

/* Adds the same to a JSON object. */
void cobra_json_phase_title(json_object *object, const char *key,
                            const cobra_observations *observations, uint32_t id);

/* The name that the program gave a phase, or "". */
typedef struct {
    char text[COBRA_REGION_NAME_SIZE];
} cobra_phase_name;

cobra_phase_name cobra_name_of_phase(const cobra_phase *phase);

#endif
