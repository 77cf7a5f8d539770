/* Bounds the work of walking paths. A small made-up profile could hold a million paths that each
 * run through a million blocks. */
#ifndef COBRA_PROFILE_PATH_BUDGET_H
#define COBRA_PROFILE_PATH_BUDGET_H

#include "profile/records.h"

/* One serves all records of a profile. Starts zeroed. */
typedef struct {
    uint64_t excess_steps;
} cobra_path_budget;

/* Fails if the record's paths are, all together, out of all proportion to its size. */
bool cobra_path_budget_charge(cobra_path_budget *budget, const cobra_record *record,
                              cobra_error *error);

#endif
