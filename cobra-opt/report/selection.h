/* report --selection: a file for -fcobra-paths=selected:FILE. */
#ifndef COBRA_OPT_REPORT_SELECTION_H
#define COBRA_OPT_REPORT_SELECTION_H

#include "cobra-opt/report/formats.h"

/* Chooses the `most` paths that did most work, of all that the report's functions have. */
bool cobra_write_selection(FILE *out, const cobra_report *report, size_t most, cobra_error *error);

#endif
