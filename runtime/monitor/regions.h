/* Relates counters to regions. A region is a loop of a function, or COBRA_NO_INDEX for all of it.
 */
#ifndef COBRA_RUNTIME_MONITOR_REGIONS_H
#define COBRA_RUNTIME_MONITOR_REGIONS_H

#include "runtime/monitor/images.h"

/* The smallest region that holds all of what one of the function's counters counts. */
uint32_t cobra_region_of_counter(cobra_known_function *known, uint64_t counter);

bool cobra_region_holds(const cobra_function *function, uint32_t outer, uint32_t inner);

#endif
