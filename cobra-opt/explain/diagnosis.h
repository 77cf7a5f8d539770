/* Verdicts on a program and on its hot functions, each also by phase and calling context. */
#ifndef COBRA_OPT_EXPLAIN_DIAGNOSIS_H
#define COBRA_OPT_EXPLAIN_DIAGNOSIS_H

#include "cobra-opt/explain/verdict.h"
#include "cobra-opt/report/model/findings.h"

#define COBRA_EXPLAINED_ON_A_PAGE 50

typedef struct {
    cobra_account account;
    cobra_verdict verdict;
    double share;                 /* of the time of all that was diagnosed */
    uint32_t phase;               /* or COBRA_NO_PHASE */
    const cobra_context *context; /* or NULL */
} cobra_judged;

typedef struct {
    const cobra_unit *unit;
    const cobra_function *function;
    cobra_judged whole;
    size_t part_count;
    cobra_judged
        *parts; /* its hottest calling contexts; then its phases, if the profile has several */
} cobra_diagnosed;

typedef struct {
    double gigahertz; /* unless hardware events tell; zero for the usual */
    size_t most_functions;
    double least_share; /* of the time, for a function after the first */
    const char *const *globs;
    size_t glob_count;
} cobra_diagnosis_request;

typedef struct {
    const cobra_observations *observations;
    double gigahertz;
    bool is_rate_measured, has_estimated_counts;
    double time_ns;       /* zero without a clock */
    cobra_judged program; /* its instrumented code */
    size_t count;
    cobra_diagnosed *functions; /* hottest first */
} cobra_diagnosis;

/* The catalog must outlive the diagnosis. Clear that whether or not this succeeds. */
bool cobra_diagnose(cobra_diagnosis *diagnosis, const cobra_catalog *catalog,
                    const cobra_findings *findings, cobra_diagnosis_request request,
                    cobra_error *error);
void cobra_diagnosis_clear(cobra_diagnosis *diagnosis);

#endif
