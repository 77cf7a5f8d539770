/* The part of a frame that is about re-linking. */
#ifndef COBRA_OPT_TOP_DECISIONS_H
#define COBRA_OPT_TOP_DECISIONS_H

#include "cobra-opt/top/target.h"

/* Prints the latest decisions about an adaptive target, in about `rows` lines. */
void cobra_print_decisions(FILE *out, const cobra_target *target, int rows);

#endif
