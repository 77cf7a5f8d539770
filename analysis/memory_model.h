/* What the facts of -fcobra-memory say of a program, and of each access. All of it is estimated. */
#ifndef COBRA_ANALYSIS_MEMORY_MODEL_H
#define COBRA_ANALYSIS_MEMORY_MODEL_H

#include "analysis/misses.h"
#include "analysis/statstack.h"

typedef struct {
    cobra_fact *sorted;
    size_t fact_count;
    cobra_reuses program;
    cobra_statstack stack;
    uint64_t cache_bytes;  /* the last level of most runs' machines */
    bool is_cache_assumed; /* no run could tell */
    double sample_weight;  /* the accesses that a sample stands for, on average */
} cobra_modelled_program;

typedef struct {
    cobra_reuses reuses;
    double executions; /* from its own samples, which the strides divide among them */
    double sharing[COBRA_SHARING_FALSE + 1]; /* coherence misses; zero if too few were seen */
} cobra_modelled_access;

/* Close the model whether or not this succeeds. */
bool cobra_model_open(cobra_modelled_program *model, const cobra_facts *facts, cobra_error *error);
void cobra_model_close(cobra_modelled_program *model);

/* The facts of one kind about the record's access. */
cobra_fact_list cobra_model_facts(const cobra_modelled_program *model, const cobra_record *record,
                                  uint32_t access, uint32_t kind);

void cobra_model_access(const cobra_modelled_program *model, const cobra_record *record,
                        uint32_t access, cobra_modelled_access *result);

#endif
