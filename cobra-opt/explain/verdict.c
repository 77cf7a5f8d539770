#include "cobra-opt/explain/verdict.h"

#define LEAST_CONFIDENCE 0.6

/* The tree has seen only code with one bottleneck. Real code may reach a leaf whose class has
 * little of its time, or far less than another. */
#define LEAST_CLASS_SHARE 0.15
#define LEAST_PART_OF_LARGEST 0.6
#define LEAST_WORK 0.55 /* of code that is called fine */
#define MOST_UNEXPLAINED 0.3

static cobra_cost largest_cost(const cobra_account *account, cobra_class class) {
    cobra_cost largest = COBRA_COSTS;
    for (cobra_cost cost = 0; cost < COBRA_COSTS; cost++)
        if (cobra_class_has_cost(class, cost) &&
            (largest == COBRA_COSTS || account->cycles[cost] > account->cycles[largest]))
            largest = cost;
    return largest;
}

static bool is_clear(const cobra_verdict *verdict) {
    double share = verdict->features[verdict->class];
    for (cobra_class other = 0; other < COBRA_CLASS_NONE; other++)
        if (share < LEAST_PART_OF_LARGEST * verdict->features[other])
            return false;
    return share >= (verdict->class == COBRA_CLASS_NONE ? LEAST_WORK : LEAST_CLASS_SHARE) &&
           verdict->confidence >= LEAST_CONFIDENCE;
}

static cobra_doubt doubt_about(const cobra_verdict *verdict, const cobra_account *account) {
    cobra_data_kinds data = verdict->data;
    if (!data.has_clock && !data.has_model)
        return COBRA_DOUBT_NO_SAMPLES;
    if (data.has_clock && data.samples < COBRA_LEAST_SAMPLES)
        return COBRA_DOUBT_FEW_SAMPLES;
    if (account->operations == 0)
        return COBRA_DOUBT_NO_COUNTS;
    if (account->lacks_traits)
        return COBRA_DOUBT_NO_TRAITS;
    bool is_unexplained =
        account->cycles[COBRA_COST_UNEXPLAINED] > MOST_UNEXPLAINED * cobra_account_own(account);
    if (!data.has_clock && (verdict->class > COBRA_CLASS_SHARING || !is_clear(verdict)))
        return COBRA_DOUBT_NO_CLOCK;
    if (is_unexplained && (verdict->class == COBRA_CLASS_NONE || !is_clear(verdict)))
        return COBRA_DOUBT_UNEXPLAINED;
    if (!is_clear(verdict))
        return COBRA_DOUBT_MIXED;
    return verdict->cost == COBRA_COST_CONTENTION ? COBRA_DOUBT_KIND_OF_SHARING : COBRA_DOUBT_NONE;
}

cobra_verdict cobra_judge(const cobra_account *account, cobra_data_kinds data) {
    cobra_verdict verdict = {.data = data};
    cobra_find_features(account, verdict.features);
    verdict.class = cobra_classify(verdict.features, &verdict.confidence);
    verdict.cost = largest_cost(account, verdict.class);
    verdict.doubt = doubt_about(&verdict, account);
    return verdict;
}

const char *cobra_bottleneck_name(const cobra_verdict *verdict) {
    if (verdict->doubt)
        return "unknown";
    if (verdict->class == COBRA_CLASS_SHARING)
        return verdict->cost == COBRA_COST_TRUE_SHARING ? "true-sharing" : "false-sharing";
    return cobra_feature_names[verdict->class];
}

static bool blames(const cobra_verdict *verdict) {
    return verdict->class != COBRA_CLASS_NONE &&
           (!verdict->doubt || verdict->doubt == COBRA_DOUBT_KIND_OF_SHARING);
}

double cobra_verdict_share(const cobra_verdict *verdict) {
    return blames(verdict) ? verdict->features[verdict->class] : 0;
}

const cobra_cause *cobra_verdict_cause(const cobra_verdict *verdict, const cobra_account *account) {
    const cobra_cause *cause = &account->causes[verdict->cost];
    return blames(verdict) && cause->reason ? cause : NULL;
}
