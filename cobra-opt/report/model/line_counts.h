/* A function's counts by block and by source location, which is what other tools understand. */
#ifndef COBRA_OPT_REPORT_MODEL_LINE_COUNTS_H
#define COBRA_OPT_REPORT_MODEL_LINE_COUNTS_H

#include "profile/records.h"

typedef struct {
    uint64_t *blocks, *edges;
} cobra_flow;

/* Free the flow whether or not this succeeds. */
bool cobra_flow_of(cobra_flow *flow, const cobra_record *record, cobra_error *error);
void cobra_flow_free(cobra_flow *flow);

/* How often each loop was entered from outside. The caller frees the array. */
double *cobra_loop_entries(const cobra_function *function, const uint64_t *edge_counts);

/* How often a block's branch ran, and how often it did not take its commonest edge. */
typedef struct {
    double runs, minority;
} cobra_branch_counts;

cobra_branch_counts cobra_count_branch(const cobra_graph *graph, const uint64_t *edge_counts,
                                       uint32_t block);

/* The arrays by location have one more place, at `location_count`, for code with no line. The
 * caller frees them. */

/* Shares `amount` evenly among a block's lines, and loses none of it to rounding. */
void cobra_spread_over_block(const cobra_function *function, uint32_t block, uint64_t amount,
                             uint64_t *by_location);

/* The IR instructions that ran at each location. */
uint64_t *cobra_location_work(const cobra_function *function, const uint64_t *block_counts);

/* How often each location ran: as its busiest block did. A call that was inlined, and has no code
 * of its own, ran as often as the first block of its body. */
uint64_t *cobra_location_runs(const cobra_function *function, const uint64_t *block_counts);

typedef struct {
    const char *name, *file; /* the name is the linker's, unless the function was inlined */
    uint32_t line, definition_line;
} cobra_source_frame;

/* Far more than the inliner nests. Deeper calls are left out, so that no file costs more. */
enum { COBRA_MOST_FRAMES = 64 };

/* The functions that hold a location, innermost first and the record's own last. Returns how many.
 */
size_t cobra_frames_of(const cobra_record *record, uint32_t location,
                       cobra_source_frame frames[COBRA_MOST_FRAMES]);

#endif
