/* The forms that a report takes. Write errors are left in the stream. */
#ifndef COBRA_OPT_REPORT_FORMATS_H
#define COBRA_OPT_REPORT_FORMATS_H

#include <stdio.h>

#include "cobra-opt/report/model/report.h"

bool cobra_write_text_report(FILE *out, const cobra_report *report, cobra_error *error);
bool cobra_write_json_report(FILE *out, const cobra_report *report, cobra_error *error);

#endif
