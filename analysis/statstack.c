#include "analysis/statstack.h"

static double width_of(uint32_t bucket) {
    return bucket < COBRA_REUSE_STEPS ? 1 : (double)(1ULL << (bucket / COBRA_REUSE_STEPS - 1));
}

double cobra_reuses_total(const cobra_reuses *reuses) {
    double total = reuses->first_uses;
    for (uint32_t bucket = 0; bucket < COBRA_REUSE_BUCKETS; bucket++)
        total += reuses->reused[bucket];
    return total;
}

/* Distances are taken to be spread evenly within a bucket. */
void cobra_statstack_solve(cobra_statstack *stack, const cobra_reuses *program) {
    double total = cobra_reuses_total(program), longer = program->first_uses;
    for (uint32_t bucket = COBRA_REUSE_BUCKETS; bucket--;) {
        double width = width_of(bucket), within = program->reused[bucket];
        stack->lines[bucket + 1] =
            total > 0 ? (longer * width + within * (width - 1) / 2) / total : 0;
        longer += within;
    }
    stack->lines[0] = 0;
    for (uint32_t bucket = 0; bucket < COBRA_REUSE_BUCKETS; bucket++)
        stack->lines[bucket + 1] += stack->lines[bucket];
}

double cobra_statstack_miss_ratio(const cobra_statstack *stack, const cobra_reuses *reuses,
                                  uint64_t cache_bytes) {
    double size = (double)cache_bytes / COBRA_LINE_BYTES, misses = reuses->first_uses;
    for (uint32_t bucket = 0; bucket < COBRA_REUSE_BUCKETS; bucket++) {
        double least = stack->lines[bucket], most = stack->lines[bucket + 1];
        if (least >= size)
            misses += reuses->reused[bucket];
        else if (most > size)
            misses += reuses->reused[bucket] * (most - size) / (most - least);
    }
    double total = cobra_reuses_total(reuses);
    return total > 0 ? misses / total : 0;
}
