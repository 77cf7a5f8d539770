/* What the probes of -fcobra-memory and the runtime agree on; versioned as runtime/core/abi.h is.
 *
 * A stretch is a row of accesses with no call or branch between them. At its start the probes take
 * its length from `countdown`. An access then calls the runtime if that left the countdown below
 * zero, or if its line's byte in the filter is above zero. */
#ifndef COBRA_RUNTIME_MEMORY_ABI_H
#define COBRA_RUNTIME_MEMORY_ABI_H

#include "profile/format/memory_layout.h"
#include "runtime/core/abi.h"

#define COBRA_MEMORY_START COBRA_VERSIONED(__cobra_memory_start)
#define COBRA_MEMORY_ACCESS COBRA_VERSIONED(__cobra_memory_access)
#define COBRA_MEMORY_RANGE COBRA_VERSIONED(__cobra_memory_range)
#define COBRA_MEMORY_FILTER COBRA_VERSIONED(__cobra_memory_filter)

/* With a gigabyte of data in use, about 1% of all accesses share their byte with a watched line. */
#define COBRA_FILTER_SIZE (1 << 18)

#define COBRA_NO_POINT UINT32_MAX

/* One instruction. */
typedef struct {
    uint32_t point; /* of its unit, or COBRA_NO_POINT */
    uint32_t discriminator;
    uint32_t later; /* accesses in its stretch */
    uint16_t size;  /* in bytes, up to a line */
    uint16_t writes;
} cobra_memory_site;

/* The search for the next executions of a sampled access, which give its stride. */
typedef struct {
    uint64_t weight; /* zero if there is no search */
    uint64_t unit;
    uint32_t point, writes;
    uintptr_t address;
    int64_t stride; /* a long one that waits to come again, or zero */
    int64_t deadline;
} cobra_stride_search;

/* A thread's COBRA_AREA_IMAGE_STATE, zero at first. Times count the thread's accesses. */
typedef struct {
    int64_t countdown;
    int64_t due;         /* the time at which the countdown is zero */
    int64_t next_sample; /* the first access after this time is sampled */
    int64_t reported;    /* the process's clock includes the accesses up to this time */
    uint64_t gap;        /* the accesses that the next sample stands for; zero in a new thread */
    uint64_t random;
    uint32_t number;
    cobra_stride_search search;
} cobra_memory_thread;

/* By line, modulo its size. Never NULL. */
extern const int8_t *COBRA_MEMORY_FILTER __attribute__((visibility("hidden")));

/* The constructor of each object file. It runs after COBRA_START. */
void COBRA_MEMORY_START(void);

/* These make no system call, never wait, and are safe in a signal handler. */

/* The slow path of a probe. */
void COBRA_MEMORY_ACCESS(const cobra_unit_descriptor *unit, cobra_memory_thread *thread,
                         const cobra_memory_site *site, uintptr_t address);

/* One side of a memcpy or memset: an access to each line, outside any stretch. */
void COBRA_MEMORY_RANGE(const cobra_unit_descriptor *unit, cobra_memory_thread *thread,
                        const cobra_memory_site *site, uintptr_t address, uint64_t size);

#endif
