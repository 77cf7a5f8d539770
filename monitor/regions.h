/* Relates counters to regions. A region is a loop of a function, or COBRA_NO_INDEX for all of it.
 */
#ifndef COBRA_MONITOR_REGIONS_H
#define COBRA_MONITOR_REGIONS_H

#include "monitor/images.h"

/* Where in its function a counter counts. */
typedef struct {
    uint32_t region;      /* the smallest that holds all of it */
    uint32_t first_block; /* of a path; else COBRA_NO_INDEX */
} cobra_counter_place;

cobra_counter_place cobra_place_of_counter(cobra_known_function *known, uint64_t counter);

#endif
