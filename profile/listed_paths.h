/* Turns the counters of a preferential or selected function into counts by path id. */
#ifndef COBRA_PROFILE_LISTED_PATHS_H
#define COBRA_PROFILE_LISTED_PATHS_H

#include "profile/records.h"

/* The record's paths are by slot at first. `first_path` adds up the paths of its unit's earlier
 * functions. */
bool cobra_unlist_paths(cobra_record *record, uint64_t first_path, cobra_pool *pool,
                        cobra_error *error);

/* The matches of a selected function's sequence, from its `slots`. */
uint64_t cobra_selected_count(const cobra_record *record, cobra_sequence wanted);

#endif
