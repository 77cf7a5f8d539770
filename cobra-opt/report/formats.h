/* The forms that a report takes. Write errors are left in the stream. */
#ifndef COBRA_OPT_REPORT_FORMATS_H
#define COBRA_OPT_REPORT_FORMATS_H

#include <stdio.h>

#include "cobra-opt/report/model/report.h"

bool cobra_write_text_report(FILE *out, const cobra_report *report, cobra_error *error);
bool cobra_write_json_report(FILE *out, const cobra_report *report, cobra_error *error);

/* A file for -fcobra-paths=selected:FILE, with the `most` paths that did most work. */
bool cobra_write_selection(FILE *out, const cobra_report *report, size_t most, cobra_error *error);

#endif
