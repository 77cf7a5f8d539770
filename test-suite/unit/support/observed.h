/* Observations for tests. */
#ifndef COBRA_TEST_SUPPORT_OBSERVED_H
#define COBRA_TEST_SUPPORT_OBSERVED_H

#include "profile/observations/observations.h"

/* Fills empty observations. Each signature mixes two of a few paths, so some are alike and some
 * not. Facts are of every kind, and name the first counters, tables and points of `unit`. */
void fill_at_random(cobra_observations *observations, uint32_t phase_count, uint64_t unit);

/* Both steps of folding. */
bool fold_observations(cobra_observations *observations, const cobra_observations *more,
                       uint64_t weight, cobra_error *error);

/* The encoding, in scratch memory. */
cobra_buffer encoded_observations(const cobra_observations *observations);

#endif
