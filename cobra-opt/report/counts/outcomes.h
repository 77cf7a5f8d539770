/* Prints how predictable a function's hot branches and selects are. */
#ifndef COBRA_OPT_REPORT_COUNTS_OUTCOMES_H
#define COBRA_OPT_REPORT_COUNTS_OUTCOMES_H

#include <stdio.h>

#include "cobra-opt/report/model/catalog.h"

/* Prints those that the monitor watched, or nothing if it watched none. */
bool cobra_print_outcomes(FILE *out, const cobra_entry *entry, const cobra_facts *facts,
                          cobra_error *error);

#endif
