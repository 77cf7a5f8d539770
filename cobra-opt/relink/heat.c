#include "cobra-opt/relink/heat.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "support/saturate.h"
#include "support/sort.h"

/* The share of the samples that are alone in their region estimates the share of the time that goes
 * to regions not yet seen. */
enum { FEWEST_SAMPLES = 60, PLENTY_OF_SAMPLES = 3000 };
#define MOST_UNSEEN 0.01

#define SELECTED_SHARE 0.998

enum { SPOT_BYTES = 16, LATEST_SAMPLES = 10, MOST_STRANGERS = 7 };
#define MOST_LONE_SPOTS 0.3

void cobra_heat_open(cobra_heat *heat, uint32_t region_count) {
    *heat = (cobra_heat){region_count, .samples = xcalloc(region_count, sizeof *heat->samples),
                         .is_selected = xcalloc(region_count, sizeof *heat->is_selected)};
}

void cobra_heat_close(cobra_heat *heat) {
    free(heat->samples);
    free(heat->is_selected);
}

static bool knows_usual_spots(const cobra_heat *heat) {
    return heat->spot_samples >= COBRA_USUAL_SPOT_SAMPLES &&
           heat->lone_spots <= MOST_LONE_SPOTS * heat->spot_samples;
}

static void add_spot(cobra_heat *heat, uint64_t address) {
    uint8_t *spot =
        &heat->spots[(address / SPOT_BYTES * 0x9e3779b97f4a7c15ULL >> 32) % COBRA_HEAT_SPOTS];
    if (cobra_heat_has_moved(heat))
        return;
    if (knows_usual_spots(heat)) {
        heat->strangers = (heat->strangers << 1 | (*spot < 2)) % (1U << LATEST_SAMPLES);
        return;
    }
    heat->spot_samples++;
    heat->lone_spots += (*spot == 0) - (*spot == 1);
    *spot += *spot < 2;
}

void cobra_heat_add(cobra_heat *heat, uint32_t region, uint64_t address) {
    heat->samples[region] += heat->samples[region] < UINT32_MAX;
    heat->recent[heat->total++ % COBRA_RECENT_SAMPLES] = region;
    add_spot(heat, address);
}

bool cobra_heat_is_ripe(const cobra_heat *heat) {
    uint64_t lone = 0, outside = 0;
    for (uint32_t i = 0; i < heat->region_count; i++) {
        lone += !heat->is_selected[i] && heat->samples[i] == 1;
        outside += heat->is_selected[i] ? 0 : heat->samples[i];
    }
    return outside >= PLENTY_OF_SAMPLES ||
           (heat->total >= FEWEST_SAMPLES && outside >= FEWEST_SAMPLES / 4 &&
            (double)lone <= MOST_UNSEEN * (double)heat->total);
}

static int hottest_first(const void *left, const void *right, void *samples) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right, *counts = samples;
    return counts[a] != counts[b] ? COBRA_COMPARE(counts[b], counts[a]) : COBRA_COMPARE(a, b);
}

void cobra_heat_select(const cobra_heat *heat, cobra_region_set *selection) {
    uint32_t *order = xcalloc(heat->region_count, sizeof *order), hot = 0, added = 0;
    for (uint32_t i = 0; i < heat->region_count; i++)
        order[i] = i;
    qsort_r(order, heat->region_count, sizeof *order, hottest_first, heat->samples);
    /* The share is of the time in new regions, or a long past would hide them. */
    uint64_t outside = 0, sum = 0;
    for (uint32_t i = 0; i < heat->region_count; i++)
        outside += heat->is_selected[i] ? 0 : heat->samples[i];
    for (; hot < heat->region_count && hot < COBRA_MOST_REGIONS &&
           (double)sum < SELECTED_SHARE * (double)outside;
         hot++) {
        added += !heat->is_selected[order[hot]];
        sum += heat->is_selected[order[hot]] ? 0 : heat->samples[order[hot]];
    }
    bool fits = selection->count + added <= COBRA_MOST_REGIONS;
    if (!fits)
        *selection = (cobra_region_set){0};
    for (uint32_t i = 0; i < hot; i++)
        if (!fits || !heat->is_selected[order[i]])
            selection->regions[selection->count++] = order[i];
    free(order);
}

void cobra_heat_cover(cobra_heat *heat, const cobra_region_set *selection) {
    memset(heat->is_selected, 0, heat->region_count * sizeof *heat->is_selected);
    for (uint32_t i = 0; i < selection->count; i++)
        heat->is_selected[selection->regions[i]] = true;
}

double cobra_heat_outside(const cobra_heat *heat) {
    uint64_t count = cobra_clamp(heat->total, 0, COBRA_RECENT_SAMPLES), outside = 0;
    for (uint64_t i = 0; i < count; i++)
        outside += !heat->is_selected[heat->recent[i]];
    return count ? (double)outside / (double)count : 0;
}

bool cobra_heat_has_moved(const cobra_heat *heat) {
    return __builtin_popcount(heat->strangers) > MOST_STRANGERS;
}

void cobra_heat_forget_spots(cobra_heat *heat) {
    memset(heat->spots, 0, sizeof heat->spots);
    heat->spot_samples = heat->lone_spots = heat->strangers = 0;
}
