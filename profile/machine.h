/* One description of the machine, for the optimiser and for `explain`. The figures lie between
 * those of recent Intel, AMD and Arm cores. */
#ifndef COBRA_PROFILE_MACHINE_H
#define COBRA_PROFILE_MACHINE_H

#define COBRA_GIGAHERTZ 3.0
#define COBRA_INSTRUCTIONS_PER_CYCLE 3.0 /* of code that waits for nothing */
#define COBRA_BYTES_PER_INSTRUCTION 4

/* Latencies, in cycles. */
#define COBRA_BRANCH_CYCLES 1.0 /* of one that is taken, and predicted */
#define COBRA_MISPREDICTION_CYCLES 15.0
#define COBRA_LOAD_CYCLES 4
#define COBRA_MULTIPLY_CYCLES 3
#define COBRA_FLOAT_CYCLES 3
#define COBRA_DIVIDE_CYCLES 14
#define COBRA_ROOT_CYCLES 18

/* A miss to memory that also misses the TLB, and what a miss costs when several overlap. */
#define COBRA_MEMORY_LATENCY_NS 150.0
#define COBRA_OVERLAPPED_MISS_NS 30.0

#define COBRA_CACHE_LINE_BYTES 64
#define COBRA_L1_BYTES (32 << 10)
#define COBRA_L2_BYTES (1 << 20)
#define COBRA_PAGE_BYTES 4096         /* the smallest */
#define COBRA_STREAM_STRIDE_BYTES 256 /* the longest that the hardware prefetches in time */

#endif
