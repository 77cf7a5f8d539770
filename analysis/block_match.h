/* Finds the blocks that survive an edit of a function, so that they can keep their counts. */
#ifndef COBRA_ANALYSIS_BLOCK_MATCH_H
#define COBRA_ANALYSIS_BLOCK_MATCH_H

#include "profile/units/unit.h"

/* Fills `old_block`, by node of `edited`, with its node in `trained` or COBRA_NO_INDEX. No node is
 * used twice. Only the graphs and the blocks' hashes are read. Takes about linear time. */
bool cobra_match_blocks(const cobra_function *trained, const cobra_function *edited,
                        uint32_t *old_block, cobra_error *error);

#endif
