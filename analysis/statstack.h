/* StatStack (Eklov and Hagersten, 2010): miss ratios of a fully associative LRU cache of any size,
 * from reuse distances alone. Between two uses of a line that are r accesses apart, the expected
 * number of distinct lines is the sum over j < r of P(distance > j). The second use misses if that
 * is at least the cache's size. */
#ifndef COBRA_ANALYSIS_STATSTACK_H
#define COBRA_ANALYSIS_STATSTACK_H

#include "profile/format/memory_layout.h"

/* Accesses, of a program or of one instruction. */
typedef struct {
    double reused[COBRA_REUSE_BUCKETS]; /* by the distance from the line's last use */
    double first_uses;
} cobra_reuses;

typedef struct {
    double lines[COBRA_REUSE_BUCKETS + 1]; /* expected within each bucket's shortest distance */
} cobra_statstack;

double cobra_reuses_total(const cobra_reuses *reuses);

/* `program` must hold all accesses that go through the cache. */
void cobra_statstack_solve(cobra_statstack *stack, const cobra_reuses *program);

/* The share of `reuses`, which are the program's or a part of them, that miss. Zero for none. */
double cobra_statstack_miss_ratio(const cobra_statstack *stack, const cobra_reuses *reuses,
                                  uint64_t cache_bytes);

#endif
