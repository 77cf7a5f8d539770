/* Decides which point a sample belongs to. An interrupt is taken once the instruction that held the
 * processor up has retired, so it shows the address of the next: the blame goes one step back. */
#ifndef COBRA_SAMPLING_SKID_H
#define COBRA_SAMPLING_SKID_H

#include "runtime/monitor/sampling/line_table.h"
#include "runtime/monitor/sampling/points.h"

/* The point of the instruction at `place`. False if it is not instrumented code. */
bool cobra_point_at(cobra_point_index *index, const cobra_line_place *place, cobra_point *point);

/* The point of the instruction that most likely ran just before it. */
bool cobra_point_before(cobra_point_index *index, const cobra_line_place *place,
                        cobra_point *point);

#endif
