/* Prints a function's sampled values: call targets, sizes and divisors. */
#ifndef COBRA_OPT_REPORT_COUNTS_VALUES_H
#define COBRA_OPT_REPORT_COUNTS_VALUES_H

#include <stdio.h>

#include "cobra-opt/report/model/catalog.h"

/* Prints the busiest sites of `entry`, or nothing if it has none. */
void cobra_print_values(FILE *out, const cobra_catalog *catalog, const cobra_entry *entry);

/* What the values of a kind of site are, such as "divisor"; NULL for a kind that has none. */
const char *cobra_value_noun(uint32_t kind);

void cobra_print_value(FILE *out, const cobra_records *records, uint32_t kind, uint64_t value);

#endif
