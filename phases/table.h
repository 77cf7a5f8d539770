/* The phase table names recurring phases alike. An id is an index, and never changes. */
#ifndef COBRA_PHASES_TABLE_H
#define COBRA_PHASES_TABLE_H

#include "phases/signature.h"

#define COBRA_NO_PHASE UINT32_MAX

typedef struct {
    cobra_signature signature;
    uint64_t learned_ns; /* the CPU time that the signature is the mean of */
    uint64_t parts;      /* of a global phase: bit N is set for the threads' phase N */
} cobra_table_entry;

/* A zeroed table is empty. */
typedef struct {
    cobra_monitor_kind monitor;
    uint32_t count;
    cobra_table_entry entries[COBRA_MOST_PHASES];
} cobra_phase_table;

typedef struct {
    uint32_t phase; /* COBRA_NO_PHASE if none is comparable, and then the distance is infinite */
    double distance;
} cobra_match;

cobra_match cobra_phase_table_nearest(const cobra_phase_table *table,
                                      const cobra_signature *signature);

/* The nearest phase if it lies within `reach`, or if the table is full. Else a new one. */
uint32_t cobra_phase_table_name(cobra_phase_table *table, const cobra_signature *signature,
                                uint64_t cpu_ns, double reach);

/* Refines a young phase's signature. An old one stays as it is, so that it cannot creep. */
void cobra_phase_table_learn(cobra_phase_table *table, uint32_t phase,
                             const cobra_signature *signature, uint64_t cpu_ns);

/* The global phase in which these two or more run side by side, or COBRA_NO_PHASE if there is no
 * room for it. */
uint32_t cobra_phase_table_combine(cobra_phase_table *table, uint64_t parts);

#endif
