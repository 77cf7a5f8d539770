/* The throw-to-catch paths of -fcobra-exceptions. Neither writes anything if there are none. */
#ifndef COBRA_OPT_REPORT_COUNTS_EXCEPTIONS_H
#define COBRA_OPT_REPORT_COUNTS_EXCEPTIONS_H

#include <stdio.h>

#include "cobra-opt/report/model/report.h"

bool cobra_print_exceptions(FILE *out, const cobra_report *report, cobra_error *error);

/* Writes a comma and the key "exceptions". */
bool cobra_write_json_exceptions(FILE *out, const cobra_report *report, cobra_error *error);

#endif
