/* Where an image's clock samples fall: which regions are hot, and whether that has just changed. */
#ifndef COBRA_OPT_RELINK_HOTNESS_H
#define COBRA_OPT_RELINK_HOTNESS_H

#include "cobra-opt/relink/host/loaded_image.h"

enum {
    COBRA_HOTNESS_BUCKETS = 1 << 14,
    COBRA_USUAL_BUCKET_SAMPLES = 48,
    COBRA_RECENT_SAMPLES = 256
};

typedef struct {
    uint32_t region_count;
    uint32_t *samples; /* by region */
    uint64_t total;
    bool *is_selected;
    uint32_t recent[COBRA_RECENT_SAMPLES]; /* a ring of the regions of the latest samples */

    /* A failed guard moves the samples to other instructions, long before any count could tell. */
    uint8_t buckets[COBRA_HOTNESS_BUCKETS]; /* samples by a hash of the address, up to 2 */
    uint32_t bucket_samples, single_buckets;
    uint32_t outliers; /* a bit for each of the latest samples: its bucket was not a usual one */
} cobra_hotness;

void cobra_hotness_open(cobra_hotness *hotness, uint32_t region_count);
void cobra_hotness_close(cobra_hotness *hotness);

void cobra_hotness_add(cobra_hotness *hotness, uint32_t region, uint64_t address);

/* Whether more samples would name few further regions. */
bool cobra_hotness_has_enough_samples(const cobra_hotness *hotness);

/* Adds the hot regions to a selection, whose order stays if they fit. */
void cobra_hotness_select(const cobra_hotness *hotness, cobra_region_set *selection);

/* From now on these regions are the selected ones. */
void cobra_hotness_cover(cobra_hotness *hotness, const cobra_region_set *selection);

/* The share of the recent samples that fell in other regions. */
double cobra_hotness_outside(const cobra_hotness *hotness);

/* Whether the latest samples fell in other buckets than the usual ones, which the second resets. */
bool cobra_hotness_has_moved(const cobra_hotness *hotness);
void cobra_hotness_forget_buckets(cobra_hotness *hotness);

#endif
