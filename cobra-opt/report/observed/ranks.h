/* Each rank's share of an MPI job. Both write nothing if the profile has no ranks. */
#ifndef COBRA_OPT_REPORT_OBSERVED_RANKS_H
#define COBRA_OPT_REPORT_OBSERVED_RANKS_H

#include <stdio.h>

#include "cobra-opt/report/model/report.h"

bool cobra_print_ranks(FILE *out, const cobra_report *report, cobra_error *error);
bool cobra_write_json_ranks(FILE *out, const cobra_report *report, cobra_error *error);

#endif
