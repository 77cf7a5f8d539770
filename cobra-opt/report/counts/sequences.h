/* What the kinds of -fcobra-paths add to a function's report. */
#ifndef COBRA_OPT_REPORT_COUNTS_SEQUENCES_H
#define COBRA_OPT_REPORT_COUNTS_SEQUENCES_H

#include <stdio.h>

#include "cobra-opt/report/model/report.h"

/* Its hottest sequences, what was dropped, and the paths that training never saw. */
bool cobra_print_sequences(FILE *out, const cobra_report *report, const cobra_entry *entry,
                           cobra_error *error);

/* Says which counts are partial, or left out because kinds were mixed. Each line starts with
 * `before`. */
void cobra_print_kind_notes(FILE *out, const cobra_records *records, const char *before);

#endif
