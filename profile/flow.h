/* Block and edge counts, derived from path counts. */
#ifndef COBRA_PROFILE_FLOW_H
#define COBRA_PROFILE_FLOW_H

#include "profile/records.h"

/* Adds the record's completed paths to `block_counts`, by node, and `edge_counts`, by edge.
 * Flow need not balance: an exception, a longjmp or a death leaves a path unfinished. */
bool cobra_flow_add(const cobra_record *record, uint64_t *block_counts, uint64_t *edge_counts,
                    cobra_error *error);

#endif
