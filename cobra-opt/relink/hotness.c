#include "cobra-opt/relink/hotness.h"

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

enum { BUCKET_BYTES = 16, LATEST_SAMPLES = 10, MOST_OUTLIERS = 7 };
#define MOST_SINGLE_BUCKETS 0.3

void cobra_hotness_open(cobra_hotness *hotness, uint32_t region_count) {
    *hotness =
        (cobra_hotness){region_count, .samples = xcalloc(region_count, sizeof *hotness->samples),
                        .is_selected = xcalloc(region_count, sizeof *hotness->is_selected)};
}

void cobra_hotness_close(cobra_hotness *hotness) {
    free(hotness->samples);
    free(hotness->is_selected);
}

static bool knows_usual_buckets(const cobra_hotness *hotness) {
    return hotness->bucket_samples >= COBRA_USUAL_BUCKET_SAMPLES &&
           hotness->single_buckets <= MOST_SINGLE_BUCKETS * hotness->bucket_samples;
}

static void add_bucket(cobra_hotness *hotness, uint64_t address) {
    uint8_t *bucket = &hotness->buckets[(address / BUCKET_BYTES * 0x9e3779b97f4a7c15ULL >> 32) %
                                        COBRA_HOTNESS_BUCKETS];
    if (cobra_hotness_has_moved(hotness))
        return;
    if (knows_usual_buckets(hotness)) {
        hotness->outliers = (hotness->outliers << 1 | (*bucket < 2)) % (1U << LATEST_SAMPLES);
        return;
    }
    hotness->bucket_samples++;
    hotness->single_buckets += (*bucket == 0) - (*bucket == 1);
    *bucket += *bucket < 2;
}

void cobra_hotness_add(cobra_hotness *hotness, uint32_t region, uint64_t address) {
    hotness->samples[region] += hotness->samples[region] < UINT32_MAX;
    hotness->recent[hotness->total++ % COBRA_RECENT_SAMPLES] = region;
    add_bucket(hotness, address);
}

bool cobra_hotness_has_enough_samples(const cobra_hotness *hotness) {
    uint64_t single = 0, outside = 0;
    for (uint32_t i = 0; i < hotness->region_count; i++) {
        single += !hotness->is_selected[i] && hotness->samples[i] == 1;
        outside += hotness->is_selected[i] ? 0 : hotness->samples[i];
    }
    return outside >= PLENTY_OF_SAMPLES ||
           (hotness->total >= FEWEST_SAMPLES && outside >= FEWEST_SAMPLES / 4 &&
            (double)single <= MOST_UNSEEN * (double)hotness->total);
}

static int hottest_first(const void *left, const void *right, void *samples) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right, *counts = samples;
    return counts[a] != counts[b] ? COBRA_COMPARE(counts[b], counts[a]) : COBRA_COMPARE(a, b);
}

void cobra_hotness_select(const cobra_hotness *hotness, cobra_region_set *selection) {
    uint32_t *order = xcalloc(hotness->region_count, sizeof *order), hot = 0, added = 0;
    for (uint32_t i = 0; i < hotness->region_count; i++)
        order[i] = i;
    qsort_r(order, hotness->region_count, sizeof *order, hottest_first, hotness->samples);
    /* The share is of the time in new regions, or a long past would hide them. */
    uint64_t outside = 0, sum = 0;
    for (uint32_t i = 0; i < hotness->region_count; i++)
        outside += hotness->is_selected[i] ? 0 : hotness->samples[i];
    for (; hot < hotness->region_count && hot < COBRA_MOST_REGIONS &&
           (double)sum < SELECTED_SHARE * (double)outside;
         hot++) {
        added += !hotness->is_selected[order[hot]];
        sum += hotness->is_selected[order[hot]] ? 0 : hotness->samples[order[hot]];
    }
    bool fits = selection->count + added <= COBRA_MOST_REGIONS;
    if (!fits)
        *selection = (cobra_region_set){0};
    for (uint32_t i = 0; i < hot; i++)
        if (!fits || !hotness->is_selected[order[i]])
            selection->regions[selection->count++] = order[i];
    free(order);
}

void cobra_hotness_cover(cobra_hotness *hotness, const cobra_region_set *selection) {
    memset(hotness->is_selected, 0, hotness->region_count * sizeof *hotness->is_selected);
    for (uint32_t i = 0; i < selection->count; i++)
        hotness->is_selected[selection->regions[i]] = true;
}

double cobra_hotness_outside(const cobra_hotness *hotness) {
    uint64_t count = cobra_clamp(hotness->total, 0, COBRA_RECENT_SAMPLES), outside = 0;
    for (uint64_t i = 0; i < count; i++)
        outside += !hotness->is_selected[hotness->recent[i]];
    return count ? (double)outside / (double)count : 0;
}

bool cobra_hotness_has_moved(const cobra_hotness *hotness) {
    return __builtin_popcount(hotness->outliers) > MOST_OUTLIERS;
}

void cobra_hotness_forget_buckets(cobra_hotness *hotness) {
    memset(hotness->buckets, 0, sizeof hotness->buckets);
    hotness->bucket_samples = hotness->single_buckets = hotness->outliers = 0;
}
