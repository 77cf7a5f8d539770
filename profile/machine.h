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

/* How far cores differ. `explain` bounds each cost by these, and its classifier was trained so. */
#define COBRA_PEAK_OPERATIONS_PER_CYCLE 5.0
#define COBRA_USUAL_OPERATIONS_PER_CYCLE 2.5 /* of code with no single bottleneck */
#define COBRA_RETIRE_WIDTH 4.0
#define COBRA_FASTEST_HIT_CYCLES 3.0
#define COBRA_SLOWEST_HIT_CYCLES 6.0            /* a load that waits for the store before it */
#define COBRA_SLOWEST_MISPREDICTION_CYCLES 32.0 /* its condition waits for a load */
#define COBRA_FASTEST_DIVIDE_CYCLES 4.0         /* until the next can start */
#define COBRA_SLOWEST_DIVIDE_CYCLES 24.0
#define COBRA_ATOMIC_CYCLES 32.0           /* of an update that no other core contends for */
#define COBRA_FASTEST_TRANSFER_CYCLES 20.0 /* of a line from another core */
#define COBRA_FASTEST_STREAM_CYCLES_PER_BYTE 0.07
#define COBRA_SLOWEST_STREAM_CYCLES_PER_BYTE 0.6

/* The cycles that a miss of each level of cache adds: when many overlap; when each waits for the
 * one before; and when other programs have taken the shared cache and the TLB misses too. */
#define COBRA_MISS_CYCLES {{0, 10, 20}, {2, 40, 500}, {10, 300, 700}}

#define COBRA_CACHE_LINE_BYTES 64
#define COBRA_L1_BYTES (32 << 10)
#define COBRA_L2_BYTES (1 << 20)
#define COBRA_L3_BYTES (16 << 20)
#define COBRA_PAGE_BYTES 4096         /* the smallest */
#define COBRA_STREAM_STRIDE_BYTES 256 /* the longest that the hardware prefetches in time */

#endif
