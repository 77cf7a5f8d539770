/* What instrumented code and the runtime agree on. Any change to this file, or to the records that
 * images share (process.h), takes a new version: every symbol and section carries it, so objects of
 * two versions in one program keep apart. */
#ifndef COBRA_RUNTIME_CORE_ABI_H
#define COBRA_RUNTIME_CORE_ABI_H

#include "profile/cell_layout.h"
#include "profile/live_layout.h"

#ifndef COBRA_ABI_VERSION
#define COBRA_ABI_VERSION 1
#endif

#define COBRA_PASTE_(a, b) a##b
#define COBRA_PASTE(a, b) COBRA_PASTE_(a, b)
#define COBRA_VERSIONED(name) COBRA_PASTE(name##_v, COBRA_ABI_VERSION)

#define COBRA_UNIT_SECTION COBRA_VERSIONED(cobra_units)
#define COBRA_START COBRA_VERSIONED(__cobra_start)
#define COBRA_BEFORE_RESOLVER COBRA_VERSIONED(__cobra_before_resolver)
#define COBRA_ATTACH COBRA_VERSIONED(__cobra_attach)
#define COBRA_POLL COBRA_VERSIONED(__cobra_poll)
#define COBRA_SAMPLE_VALUE COBRA_VERSIONED(__cobra_sample_value)
#define COBRA_SAMPLE_TARGET COBRA_VERSIONED(__cobra_sample_target)

/* -fcobra-sampled counts after one poll in this many. */
#define COBRA_SAMPLING_PERIOD 64

enum { COBRA_UNIT_WANTS_MONITOR = 1 }; /* unset under -fcobra-counts-only */

/* Each object file puts one in COBRA_UNIT_SECTION. */
typedef struct {
    const cobra_unit_header *description;
    const char *folder;                  /* from -fcobra-generate=DIR, or empty */
    uint64_t first_counter, first_table; /* in a block; the runtime fills these in */
    uint64_t flags;
    const char *monitor; /* where cobra-monitor was at compile time, or empty */
} cobra_unit_descriptor;

/* The gap before a burst is run in stretches. All lengths are in polls. */
typedef struct {
    uint64_t stretch_start; /* by the processor's clock */
    uint32_t stretch;
    uint32_t until_next; /* after this stretch */
    uint32_t length;     /* of the next burst */
    uint32_t may_grow;
} cobra_bursts;

/* Each object file has one, thread-local and zero at first. */
typedef struct {
    uint64_t *counters;
    cobra_value_table *tables;
    int32_t countdown; /* each value probe lowers it, and takes a sample below zero */
    uint32_t skipped;  /* what the countdown started from */
    uint32_t samples;
    uint32_t random;
    int32_t polls;                      /* the countdown of -fcobra-sampled */
    uint32_t first_table;               /* the unit's, in a block */
    struct cobra_recent_values *recent; /* in the block */
    int32_t burst_end; /* while `polls` is negative and not below this, the thread counts */
    cobra_bursts bursts;
    /* For -fcobra-paths; see runtime/paths/abi.h. */
    cobra_cell *cells;
    void *block; /* the cobra_block that has them */
    struct cobra_trace_cursor *trace;
    uint32_t first_event;
} cobra_thread_state;

/* Stands right before each function that may be called through a pointer. A table of addresses
 * would do as well, but would keep functions that --gc-sections means to drop. */
typedef struct {
    uint64_t magic;
    uint64_t id;
} cobra_function_tag;

#define COBRA_TAG_MAGIC 0x4741544152424f43ULL /* "COBRATAG" */

/* These keep errno and are safe in a signal handler. */

/* The constructor of each object file. */
void COBRA_START(void);

/* Called first by an ifunc resolver that may reach instrumented code. */
void COBRA_BEFORE_RESOLVER(void);

/* Returns the calling thread's counters for `unit`, and notes them in `state`. Cannot fail. */
uint64_t *COBRA_ATTACH(cobra_unit_descriptor *unit, cobra_thread_state *state);

/* Sets `polls` and `burst_end` anew. A burst begins only once the thread has its counters. */
void COBRA_POLL(cobra_unit_descriptor *unit, cobra_thread_state *state);

/* Adds a sample to one of the unit's tables, and winds the countdown up again. */
void COBRA_SAMPLE_VALUE(cobra_thread_state *state, uint32_t table, uint64_t value);
void COBRA_SAMPLE_TARGET(cobra_thread_state *state, uint32_t table, const char *target);

#endif
