/* What a trace's events mean. Copies of a function that were compiled alike are one function, in
 * any program and profile. */
#ifndef COBRA_OPT_TRACE_MEANINGS_H
#define COBRA_OPT_TRACE_MEANINGS_H

#include "cobra-opt/report/model/variant.h"
#include "profile/trace_reader.h"

typedef struct {
    cobra_variant variant;
    uint32_t *ways_in;   /* by block */
    uint32_t open_calls; /* for whoever builds a tree */
} cobra_traced_function;

typedef struct {
    uint32_t function;
    uint32_t path; /* COBRA_NO_INDEX for an entry */
    uint32_t loop; /* in which the path starts */
    bool enters, exits;
    uint32_t leaf;   /* for whoever builds a tree */
    double pap_bits; /* what PAP's register would grow by */
} cobra_meaning;

/* Zero it, then set `records`. */
typedef struct {
    const cobra_records *records;
    COBRA_VECTOR(cobra_traced_function) functions;
    cobra_tally function_of;  /* 1 plus its index, by a record's address */
    cobra_traced_units units; /* of the trace in hand */
    size_t counter_count;
    cobra_meaning **by_counter;
    cobra_pool pool;
} cobra_meanings;

/* Turns to another trace, and takes over its units. */
void cobra_meanings_switch(cobra_meanings *self, cobra_traced_units units);

/* Sets `*meaning` to NULL for a counter that is of no entry or path. */
bool cobra_meaning_of(cobra_meanings *self, uint32_t counter, cobra_meaning **meaning,
                      cobra_error *error);

void cobra_meanings_clear(cobra_meanings *self);

#endif
