/* Tells which functions differ between the builds that a merged profile came from. */
#ifndef COBRA_OPT_REPORT_MISMATCHES_H
#define COBRA_OPT_REPORT_MISMATCHES_H

#include <stdio.h>

#include "profile/records.h"

/* Prints nothing if all match. */
void cobra_print_mismatches(FILE *out, const cobra_records *records);

#endif
