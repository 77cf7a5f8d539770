/* Adds `weight` times some observations to others, in two steps. Only the first depends on the
 * order of the inputs. */
#ifndef COBRA_PROFILE_OBSERVATIONS_FOLD_H
#define COBRA_PROFILE_OBSERVATIONS_FOLD_H

#include "profile/observations/observations.h"

/* Adds all but the facts, and tells which phase each one joined. A phase joins the nearest like it,
 * or else gets the next id; in a full table it joins the nearest of all. Empty observations take
 * over the ids of `more`. */
bool cobra_observations_fold_phases(cobra_observations *observations,
                                    const cobra_observations *more, uint64_t weight,
                                    uint32_t ids[COBRA_MOST_PHASES], cobra_error *error);

/* With no `ids`, facts keep their phases. */
bool cobra_observations_fold_facts(cobra_observations *observations, const cobra_observations *more,
                                   uint64_t weight, const uint32_t *ids, cobra_error *error);

#endif
