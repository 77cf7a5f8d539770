/* Paths, values and cost each give a distance, scaled by its tolerance. The greatest decides. */
#include <math.h>
#include <string.h>

#include "phases/signature.h"

/* Half the Manhattan distance: this share of the counts may move to other paths. */
#define VECTOR_TOLERANCE 0.25
/* A path is hot at this fraction of the hottest path's share. */
#define HOT_FRACTION 0.08
/* This part of the two hot sets may lie outside their overlap. */
#define WORKING_SET_TOLERANCE 0.3
/* One value must hold this much of a site to be a feature. Random values never do. */
#define PURE 0.75
/* The share of the value samples that may change their value. Rarer sites are too noisy. */
#define VALUE_TOLERANCE 0.2
/* Frequency scaling and a busy sibling thread alone can halve a core's speed. */
#define COST_RATIO_TOLERANCE 3.0

static double greater(double a, double b) {
    return a > b ? a : b;
}

static double fraction(uint32_t share) {
    return (double)share / COBRA_WHOLE_SHARE;
}

/* The most that a path can have if the signature does not list it. */
static uint32_t unlisted_share(const cobra_signature *signature) {
    uint32_t least = signature->path_count == COBRA_SIGNATURE_PATHS ? COBRA_WHOLE_SHARE : 0;
    for (uint32_t i = 0; i < signature->path_count; i++)
        least = signature->paths[i].share < least ? signature->paths[i].share : least;
    return least;
}

/* Of some measure of one signature's paths, the part that the other lacks. */
typedef struct {
    double lacking, total;
} shortfall;

static shortfall vector_shortfall(const cobra_signature *a, const cobra_signature *b) {
    shortfall result = {0, 0};
    /* A path that only just missed the list is no evidence of change. */
    double unlisted = unlisted_share(b) / 2.0;
    for (const cobra_hot_path *path = a->paths; path < a->paths + a->path_count; path++) {
        const cobra_hot_path *other = cobra_signature_path(b, path->key);
        result.lacking += greater(0, path->share - (other ? other->share : unlisted));
        result.total += path->share;
    }
    return result;
}

static double hot_share(const cobra_signature *signature) {
    double hottest = 0;
    for (uint32_t i = 0; i < signature->path_count; i++)
        hottest = greater(hottest, signature->paths[i].share);
    return hottest * HOT_FRACTION;
}

/* A hot path that is at least half hot in the other overlaps, so that none flickers at the edge. */
static shortfall working_set_shortfall(const cobra_signature *a, const cobra_signature *b) {
    shortfall result = {0, 0};
    double hot = hot_share(a), warm = hot_share(b) / 2;
    for (const cobra_hot_path *path = a->paths; path < a->paths + a->path_count; path++) {
        const cobra_hot_path *other = cobra_signature_path(b, path->key);
        result.lacking += path->share >= hot && (!other || other->share < warm);
        result.total += path->share >= hot;
    }
    return result;
}

static double path_distance(cobra_monitor_kind monitor, const cobra_signature *a,
                            const cobra_signature *b) {
    bool is_vector = monitor == COBRA_MONITOR_VECTOR;
    shortfall there = is_vector ? vector_shortfall(a, b) : working_set_shortfall(a, b);
    shortfall back = is_vector ? vector_shortfall(b, a) : working_set_shortfall(b, a);
    double total = there.total + back.total;
    double tolerance = is_vector ? VECTOR_TOLERANCE : WORKING_SET_TOLERANCE;
    return total > 0 ? (there.lacking + back.lacking) / total / tolerance : 0;
}

/* How far one site has moved, from 0 to 1. A mere shift in a value's share is no move. */
static double site_change(const cobra_hot_value *a, const cobra_hot_value *b) {
    double purest = fraction(a->purity > b->purity ? a->purity : b->purity);
    double other = fraction(a->purity > b->purity ? b->purity : a->purity);
    if (purest < PURE)
        return 0;
    double kept = a->value == b->value ? other : other < 1 - other ? other : 1 - other;
    return greater(0, 2 * (purest - kept) - 1);
}

/* A site that only one of them reaches shows in the paths. */
static double value_distance(const cobra_signature *a, const cobra_signature *b) {
    double changed = 0;
    for (const cobra_hot_value *value = a->values; value < a->values + a->value_count; value++) {
        const cobra_hot_value *other = cobra_signature_value(b, value->key);
        if (other)
            changed += site_change(value, other) *
                       fraction(value->share < other->share ? value->share : other->share);
    }
    return changed / VALUE_TOLERANCE;
}

static double cost_distance(double a, double b) {
    return a > 0 && b > 0 ? (greater(a / b, b / a) - 1) / (COST_RATIO_TOLERANCE - 1) : 0;
}

double cobra_signature_distance_by(cobra_monitor_kind monitor, const cobra_signature *a,
                                   const cobra_signature *b) {
    if (a->part_count != b->part_count || strcmp(a->region, b->region) != 0)
        return INFINITY;
    if (a->region[0])
        return 0;
    return greater(greater(path_distance(monitor, a, b), value_distance(a, b)),
                   cost_distance(a->cost_ps, b->cost_ps));
}

double cobra_signature_distance(const cobra_signature *a, const cobra_signature *b) {
    return cobra_signature_distance_by(COBRA_DEFAULT_MONITOR, a, b);
}
