/* What was counted between two readings of one profile. */
#ifndef COBRA_ANALYSIS_GROWTH_H
#define COBRA_ANALYSIS_GROWTH_H

#include "profile/profile.h"

/* Adds a COBRA_FACT_COUNT for each counter that is higher in `after` than in `before`. */
bool cobra_find_growth(const cobra_profile *before, const cobra_profile *after, cobra_facts *growth,
                       cobra_error *error);

#endif
