/* How well a processor can predict a branch, or a select if it became one. These are estimates,
 * from short bursts of consecutive outcomes that the monitor scored with a model predictor. */
#ifndef COBRA_ANALYSIS_PREDICTABILITY_H
#define COBRA_ANALYSIS_PREDICTABILITY_H

#include "profile/observations/facts.h"
#include "profile/records.h"

typedef struct {
    uint64_t watched; /* zero if nothing is known */
    uint64_t mispredicted;
} cobra_outcomes;

/* Of the branch that ends a block of the record's function. */
cobra_outcomes cobra_branch_outcomes(const cobra_record *record, const cobra_facts *facts,
                                     uint32_t block);

/* Of a site of the kind COBRA_SITE_SELECT. */
cobra_outcomes cobra_select_outcomes(const cobra_record *record, const cobra_facts *facts,
                                     uint32_t site);

/* The share of executions that are mispredicted. `minority_share` is the share that did not go the
 * commonest way. It bounds the result, since bursts are taken only while a branch is not strongly
 * biased, and it is the result if nothing was watched. */
double cobra_misprediction_rate(cobra_outcomes outcomes, double minority_share);

#endif
