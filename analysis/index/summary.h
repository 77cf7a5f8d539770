/* What a feedback build needs to know of the whole program. */
#ifndef COBRA_ANALYSIS_INDEX_SUMMARY_H
#define COBRA_ANALYSIS_INDEX_SUMMARY_H

#include "profile/records.h"

#define COBRA_CUTOFF_COUNT 16

/* In parts per million. They are LLVM's own, among which it finds what is hot and what is cold. */
extern const uint32_t cobra_cutoff_shares[COBRA_CUTOFF_COUNT];

/* The `count` largest counts, of which `least` is the last, make up this share of the total. */
typedef struct {
    uint64_t parts_per_million, least, count;
} cobra_cutoff;

/* Stored indexes hold it as it lies in memory. */
typedef struct {
    /* LLVM's summary of an edge profile, whose counts are entries and the ways of branches. */
    uint64_t total, most_entries, most_branches, count_count, function_count;
    cobra_cutoff cutoffs[COBRA_CUTOFF_COUNT];
    /* The weight of all miss sites, unless their source is the timer. */
    double miss_weight, miss_weight_of_phase[COBRA_MOST_PHASES];
} cobra_summary;

bool cobra_summarise(const cobra_records *records, const cobra_observations *observations,
                     cobra_summary *summary, cobra_error *error);

#endif
