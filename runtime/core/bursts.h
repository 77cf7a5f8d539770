/* The part of abi.h that only -fcobra-sampled needs, and versioned with it. */
#ifndef COBRA_RUNTIME_CORE_BURSTS_H
#define COBRA_RUNTIME_CORE_BURSTS_H

#include "runtime/core/abi.h"

#define COBRA_PLAN_BURST COBRA_VERSIONED(__cobra_plan_burst)

/* Of an object file, whose loops share all but the first. */
#define COBRA_MOST_SCHEDULES 16

/* In an executable for x86-64, all files take theirs from one thread-local array. */
#define COBRA_SCHEDULES COBRA_VERSIONED(__cobra_schedules)
#define COBRA_SHARED_SCHEDULES 64

/* Per thread, and zero at first. An object file has one for the entries of its functions, and a
 * few for its loops, whose polls come at other paces. All lengths are in polls. */
typedef struct {
    int32_t polls;     /* the countdown */
    int32_t burst_end; /* while `polls` is negative and not below this, the thread counts */
    /* The gap before a burst is run in stretches. */
    uint64_t stretch_start; /* by the processor's clock */
    uint32_t stretch;
    uint32_t until_next; /* after this stretch */
    uint32_t length;     /* of the next burst */
    uint32_t may_grow;
} cobra_schedule;

/* Sets `polls` and `burst_end` anew. It keeps errno, and is safe in a signal handler. */
void COBRA_PLAN_BURST(cobra_schedule *bursts);

#endif
