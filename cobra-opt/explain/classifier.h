/* Names the bottleneck of an account, by a decision tree that `make train` writes. */
#ifndef COBRA_OPT_EXPLAIN_CLASSIFIER_H
#define COBRA_OPT_EXPLAIN_CLASSIFIER_H

#include "cobra-opt/explain/account.h"

/* What the tree tells apart. The kind of sharing is a fact, and needs no learning. */
typedef enum {
    COBRA_CLASS_MEMORY_LATENCY,
    COBRA_CLASS_MEMORY_BANDWIDTH,
    COBRA_CLASS_SHARING,
    COBRA_CLASS_BRANCH_MISPREDICTION,
    COBRA_CLASS_INSTRUCTION_LATENCY,
    COBRA_CLASS_INSTRUCTION_FETCH,
    COBRA_CLASS_NONE,
    COBRA_CLASSES
} cobra_class;

/* Each feature is the share of the cycles, without those of probes, that its class has. For
 * COBRA_CLASS_NONE that is the share of work. */
extern const char *const cobra_feature_names[COBRA_CLASSES];

bool cobra_class_has_cost(cobra_class class, cobra_cost cost);
void cobra_find_features(const cobra_account *account, double features[COBRA_CLASSES]);

/* `confidence` gets the share of the training runs in the leaf that had its class. */
cobra_class cobra_classify(const double features[COBRA_CLASSES], double *confidence);

#endif
