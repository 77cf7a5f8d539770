/* What a profile gained between two readings. */
#ifndef COBRA_ANALYSIS_DIFFERENCE_H
#define COBRA_ANALYSIS_DIFFERENCE_H

#include "profile/profile.h"

/* A new profile, which `later` must outlive. A count that fell, as after cobra_reset(), gives zero.
 * Phases keep the ids that they have in `later`. */
cobra_profile *cobra_profile_difference(cobra_profile *later, cobra_profile *earlier,
                                        cobra_error *error);

#endif
