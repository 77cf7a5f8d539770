/* Decides which point a sample belongs to. An interrupt is taken once the instruction that held the
 * processor up has retired, so it shows the address of the next: the blame goes one step back. */
#ifndef COBRA_MONITOR_SAMPLING_SKID_H
#define COBRA_MONITOR_SAMPLING_SKID_H

#include "binary/line_table.h"
#include "binary/points.h"

/* The point of the instruction at `place`. False if it is not instrumented code. */
bool cobra_point_at(cobra_point_index *index, const cobra_line_place *place, cobra_point *point);

/* The point of the instruction that most likely ran just before it. At the start of a block a jump
 * may have led here instead, and only the exact counts can say how often: `entered` is then that
 * block, and the point is the access above it, or else the block. Otherwise it is COBRA_NO_INDEX.
 */
bool cobra_point_before(cobra_point_index *index, const cobra_line_place *place, cobra_point *point,
                        uint32_t *entered);

#endif
