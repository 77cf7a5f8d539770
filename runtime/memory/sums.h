/* An image's KEY-N.memory. Threads, handlers and forked children all add to it without a lock, and
 * it stays mapped, so it is whole after any death. */
#ifndef COBRA_RUNTIME_MEMORY_SUMS_H
#define COBRA_RUNTIME_MEMORY_SUMS_H

#include "profile/format/memory_layout.h"
#include "runtime/core/process.h"

typedef struct cobra_sums {
    struct cobra_sums *next;
    const cobra_image *image;
    cobra_memory_cell *cells;
    uint64_t cell_count; /* a power of two */
} cobra_sums;

/* Takes over a file that no process holds, or makes one. Failing that, warns and returns NULL. */
cobra_sums *cobra_sums_open(cobra_process *process, const cobra_image *image);

/* Adds modulo 2^64. Returns false if there is no room. */
bool cobra_sums_add(const cobra_sums *sums, const cobra_fact *fact);

/* Adds one to COBRA_FACT_SAMPLES or COBRA_FACT_LOST_SAMPLES. */
void cobra_sums_count(const cobra_sums *sums, uint32_t kind);

#endif
