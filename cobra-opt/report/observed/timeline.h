/* Draws the newest run's timeline as a line of characters. */
#ifndef COBRA_OPT_REPORT_OBSERVED_TIMELINE_H
#define COBRA_OPT_REPORT_OBSERVED_TIMELINE_H

#include <stdio.h>

#include "profile/observations/observations.h"

/* Prints the process's line, and its threads' if there are several; nothing if it is empty. */
void cobra_print_timeline(FILE *out, const cobra_timeline *timeline);

#endif
