/* Prints what sets one phase apart from the others: its paths, selects and values. */
#ifndef COBRA_OPT_REPORT_OBSERVED_CONTRAST_H
#define COBRA_OPT_REPORT_OBSERVED_CONTRAST_H

#include <stdio.h>

#include "profile/records.h"

/* The completed paths of all records. */
double cobra_path_runs(const cobra_records *records);

/* `own` and `all` are records of one profile: from a phase's facts, and from those of all phases.
 */
bool cobra_print_contrast(FILE *out, const cobra_records *own, const cobra_records *all,
                          cobra_error *error);

#endif
