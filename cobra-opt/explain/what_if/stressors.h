/* Loops that each load one part of the machine. A stressor runs one on a core of its own. A victim
 * runs one beside it, to check that the stressor takes what it should and nothing else. */
#ifndef COBRA_OPT_EXPLAIN_WHAT_IF_STRESSORS_H
#define COBRA_OPT_EXPLAIN_WHAT_IF_STRESSORS_H

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

/* A load goes through its memory in pieces of this size. */
#define COBRA_PIECE_BYTES ((size_t)1 << 18)

typedef enum {
    COBRA_LOAD_ARITHMETIC, /* touches no memory */
    COBRA_LOAD_HOLD,       /* reads each line, in an order that no prefetcher follows */
    COBRA_LOAD_STREAM,     /* reads in order */
    COBRA_LOAD_FLOOD,      /* writes past the caches */
} cobra_load_kind;

typedef struct {
    cobra_load_kind kind;
    uint8_t *memory;
    size_t bytes; /* a multiple of a piece */
    double duty;  /* the part of the time for which it works; it spins for the rest */
} cobra_load;

/* Memory that is all present, on huge pages if there are any. The caller frees it. NULL if there
 * is not enough. */
uint8_t *cobra_load_memory(size_t bytes);

/* Does the piece with this number. */
void cobra_load_step(const cobra_load *load, size_t piece);

typedef struct cobra_stressors cobra_stressors;

/* Returns once they have been through their memory twice. NULL if a thread cannot be started. */
cobra_stressors *cobra_stressors_start(const cpu_set_t *cpus, cobra_load load, cobra_error *error);

/* Ends and frees them. Returns the bytes a second that they processed since they were warm. */
double cobra_stressors_stop(cobra_stressors *stressors);

typedef struct {
    cpu_set_t command, stressors;      /* no core is in both, and no two stressors are on one */
    size_t cache_bytes, private_bytes; /* of the last level, and of the one before */
} cobra_cores;

/* Splits the cores that share a last-level cache between a command and its stressors, which get
 * half, or `most_stressors` if that is less. Fails unless this process may use two such cores. */
bool cobra_split_cores(cobra_cores *cores, int most_stressors, cobra_error *error);

#endif
