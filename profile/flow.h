/* Block and edge counts, derived from path counts. */
#ifndef COBRA_PROFILE_FLOW_H
#define COBRA_PROFILE_FLOW_H

#include "path-numbering/numbering.h"
#include "profile/records.h"

/* How many blocks a path runs. The target of the cut that ends it belongs to the next path. */
static inline uint32_t cobra_path_length(const cobra_path *path) {
    return path->edge_count + !path->ends_in_cut;
}

/* The block at `step` of a path, counting from zero. */
static inline uint32_t cobra_path_block(const cobra_graph *graph, const cobra_path *path,
                                        uint32_t step) {
    return step ? graph->target[path->edges[step - 1]] : path->first_node;
}

/* Adds the record's completed paths to `block_counts`, by node, and `edge_counts`, by edge.
 * Flow need not balance: an exception, a longjmp or a death leaves a path unfinished. */
bool cobra_flow_add(const cobra_record *record, uint64_t *block_counts, uint64_t *edge_counts,
                    cobra_error *error);

#endif
