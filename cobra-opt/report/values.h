/* Prints what a function's indirect calls reach, and how large its memory operations are. */
#ifndef COBRA_OPT_REPORT_VALUES_H
#define COBRA_OPT_REPORT_VALUES_H

#include <stdio.h>

#include "cobra-opt/report/catalog.h"

/* Prints the busiest sites of `entry`, or nothing if it has none. */
void cobra_print_values(FILE *out, const cobra_catalog *catalog, const cobra_entry *entry);

#endif
