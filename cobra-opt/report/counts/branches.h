/* Prints a function's correlated branches. */
#ifndef COBRA_OPT_REPORT_COUNTS_BRANCHES_H
#define COBRA_OPT_REPORT_COUNTS_BRANCHES_H

#include <stdio.h>

#include "cobra-opt/report/model/catalog.h"

/* Prints the strongest pairs of `entry`, or nothing if it has none. */
bool cobra_print_correlations(FILE *out, const cobra_entry *entry, cobra_error *error);

#endif
