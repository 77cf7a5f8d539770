/* Where an image's clock samples fall: which regions are hot, and whether that has just changed. */
#ifndef COBRA_OPT_RELINK_HEAT_H
#define COBRA_OPT_RELINK_HEAT_H

#include "cobra-opt/relink/host/site.h"

enum { COBRA_HEAT_SPOTS = 1 << 14, COBRA_USUAL_SPOT_SAMPLES = 48, COBRA_RECENT_SAMPLES = 256 };

typedef struct {
    uint32_t region_count;
    uint32_t *samples; /* by region */
    uint64_t total;
    bool *is_selected;
    uint32_t recent[COBRA_RECENT_SAMPLES]; /* a ring of the regions of the latest samples */

    /* A failed guard moves the samples to other instructions, long before any count could tell. */
    uint8_t spots[COBRA_HEAT_SPOTS]; /* samples by a hash of the address, up to 2 */
    uint32_t spot_samples, lone_spots;
    uint32_t strangers; /* a bit for each of the latest samples: its spot was not a usual one */
} cobra_heat;

void cobra_heat_open(cobra_heat *heat, uint32_t region_count);
void cobra_heat_close(cobra_heat *heat);

void cobra_heat_add(cobra_heat *heat, uint32_t region, uint64_t address);

/* Whether more samples would name few further regions. */
bool cobra_heat_is_ripe(const cobra_heat *heat);

/* Adds the hot regions to a selection, whose order stays if they fit. */
void cobra_heat_select(const cobra_heat *heat, cobra_region_set *selection);

/* From now on these regions are the selected ones. */
void cobra_heat_cover(cobra_heat *heat, const cobra_region_set *selection);

/* The share of the recent samples that fell in other regions. */
double cobra_heat_outside(const cobra_heat *heat);

/* Whether the latest samples fell where those since the last call of the second function did not.
 */
bool cobra_heat_has_moved(const cobra_heat *heat);
void cobra_heat_forget_spots(cobra_heat *heat);

#endif
