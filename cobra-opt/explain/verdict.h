/* The answer for one account: a bottleneck, or the reason why none can be named. */
#ifndef COBRA_OPT_EXPLAIN_VERDICT_H
#define COBRA_OPT_EXPLAIN_VERDICT_H

#include "cobra-opt/explain/classifier.h"

typedef enum {
    COBRA_DOUBT_NONE,
    COBRA_DOUBT_NO_SAMPLES, /* of the clock, of hardware or of the model */
    COBRA_DOUBT_FEW_SAMPLES,
    COBRA_DOUBT_NO_COUNTS,
    COBRA_DOUBT_NO_TRAITS,
    COBRA_DOUBT_NO_CLOCK, /* and the model finds nothing */
    COBRA_DOUBT_KIND_OF_SHARING,
    COBRA_DOUBT_UNEXPLAINED,
    COBRA_DOUBT_MIXED,
} cobra_doubt;

/* With fewer, a share of one half is uncertain by more than a tenth. */
#define COBRA_LEAST_SAMPLES 25

typedef struct {
    bool has_clock, has_model, has_threads;
    double samples;
} cobra_data_kinds;

typedef struct {
    cobra_data_kinds data;
    cobra_doubt doubt;
    cobra_class class;
    cobra_cost cost; /* the largest of its class */
    double confidence;
    double features[COBRA_CLASSES];
} cobra_verdict;

cobra_verdict cobra_judge(const cobra_account *account, cobra_data_kinds data);

/* As JSON has it, such as "false-sharing" or "unknown". */
const char *cobra_bottleneck_name(const cobra_verdict *verdict);

/* The share of the account's time that the bottleneck takes. */
double cobra_verdict_share(const cobra_verdict *verdict);

/* The code at fault, or NULL. */
const cobra_cause *cobra_verdict_cause(const cobra_verdict *verdict, const cobra_account *account);

#endif
