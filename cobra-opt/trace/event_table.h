/* What a trace's events mean. Copies of a function that were compiled alike are one function, in
 * any program and profile. */
#ifndef COBRA_OPT_TRACE_EVENT_TABLE_H
#define COBRA_OPT_TRACE_EVENT_TABLE_H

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
} cobra_event_info;

/* Zero it, then set `records`. */
typedef struct {
    const cobra_records *records;
    COBRA_VECTOR(cobra_traced_function) functions;
    cobra_tally function_of;  /* 1 plus its index, by a record's address */
    cobra_traced_units units; /* of the trace in hand */
    size_t counter_count;
    cobra_event_info **by_counter;
    cobra_pool pool;
} cobra_event_table;

/* Turns to another trace, and takes over its units. */
void cobra_event_table_switch(cobra_event_table *self, cobra_traced_units units);

/* Sets `*info` to NULL for a counter that is of no entry or path. */
bool cobra_look_up_event(cobra_event_table *self, uint32_t counter, cobra_event_info **info,
                         cobra_error *error);

void cobra_event_table_clear(cobra_event_table *self);

#endif
