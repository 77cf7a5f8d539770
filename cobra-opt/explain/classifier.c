#include "cobra-opt/explain/classifier.h"

#include <string.h>

const char *const cobra_feature_names[COBRA_CLASSES] = {
    "memory-latency",      "memory-bandwidth",  "sharing", "branch-misprediction",
    "instruction-latency", "instruction-fetch", "none"};

typedef struct {
    cobra_class class;  /* the feature that it tests, or a leaf's answer */
    double figure;      /* the threshold, or a leaf's confidence */
    int at_most, above; /* the next nodes; zero in a leaf */
} node;

static const node tree[] = {
#include "cobra-opt/explain/tree.inc"
};

bool cobra_class_has_cost(cobra_class class, cobra_cost cost) {
    static const unsigned costs[COBRA_CLASSES] = {
        [COBRA_CLASS_MEMORY_LATENCY] = 1 << COBRA_COST_MISSES | 1 << COBRA_COST_STORES,
        [COBRA_CLASS_MEMORY_BANDWIDTH] = 1 << COBRA_COST_BANDWIDTH,
        [COBRA_CLASS_SHARING] = 1 << COBRA_COST_FALSE_SHARING | 1 << COBRA_COST_TRUE_SHARING |
                                1 << COBRA_COST_CONTENTION,
        [COBRA_CLASS_BRANCH_MISPREDICTION] = 1 << COBRA_COST_MISPREDICTION,
        [COBRA_CLASS_INSTRUCTION_LATENCY] =
            1 << COBRA_COST_CHAINS | 1 << COBRA_COST_DIVISIONS | 1 << COBRA_COST_ATOMICS,
        [COBRA_CLASS_INSTRUCTION_FETCH] = 1 << COBRA_COST_FETCH,
        [COBRA_CLASS_NONE] = 1 << COBRA_COST_WORK,
    };
    return costs[class] >> cost & 1;
}

void cobra_find_features(const cobra_account *account, double features[COBRA_CLASSES]) {
    double own = cobra_account_own(account);
    for (cobra_class class = 0; class < COBRA_CLASSES; class ++) {
        features[class] = 0;
        for (cobra_cost cost = 0; own > 0 && cost < COBRA_COSTS; cost++)
            if (cobra_class_has_cost(class, cost))
                features[class] += account->cycles[cost] / own;
    }
}

static const node *leaf_of(const double *features) {
    const node *at = tree;
    while (at->above)
        at = &tree[features[at->class] <= at->figure ? at->at_most : at->above];
    return at;
}

/* Real code may have several faults, so the tree is asked again without each that it has named. */
cobra_class cobra_classify(const double features[COBRA_CLASSES], double *confidence) {
    double left[COBRA_CLASSES];
    memcpy(left, features, sizeof left);
    const node *best = leaf_of(left);
    for (const node *leaf = best; leaf->class != COBRA_CLASS_NONE && left[leaf->class] > 0;
         leaf = leaf_of(left)) {
        if (features[leaf->class] > features[best->class])
            best = leaf;
        left[leaf->class] = 0;
    }
    *confidence = best->figure;
    return best->class;
}
