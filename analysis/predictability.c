#include "analysis/predictability.h"

#include "support/saturate.h"

static cobra_outcomes outcomes_of(const cobra_facts *facts, cobra_fact key) {
    key.detail = COBRA_OUTCOME_PREDICTED;
    uint64_t predicted = cobra_facts_get(facts, key);
    key.detail = COBRA_OUTCOME_MISPREDICTED;
    uint64_t mispredicted = cobra_facts_get(facts, key);
    return (cobra_outcomes){cobra_saturating_add(predicted, mispredicted), mispredicted};
}

cobra_outcomes cobra_branch_outcomes(const cobra_record *record, const cobra_facts *facts,
                                     uint32_t block) {
    return outcomes_of(facts, (cobra_fact){.unit = record->unit_checksum,
                                           .kind = COBRA_FACT_BRANCH_OUTCOMES,
                                           .index = record->first_point + block});
}

cobra_outcomes cobra_select_outcomes(const cobra_record *record, const cobra_facts *facts,
                                     uint32_t site) {
    const cobra_function *function = record->function;
    uint32_t counter = record->first_counter + function->has_entry_counter +
                       cobra_function_path_counters(function);
    for (uint32_t earlier = 0; earlier < site; earlier++)
        counter += !cobra_site_has_table(function->sites[earlier].kind);
    return outcomes_of(facts, (cobra_fact){.unit = record->unit_checksum,
                                           .kind = COBRA_FACT_SELECT_OUTCOMES,
                                           .index = counter});
}

double cobra_misprediction_rate(cobra_outcomes outcomes, double minority_share) {
    if (!outcomes.watched)
        return minority_share;
    double rate = (double)outcomes.mispredicted / (double)outcomes.watched;
    return rate < minority_share ? rate : minority_share;
}
