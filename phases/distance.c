/* Paths, values and cost each give a distance, scaled by its tolerance. The greatest decides. */
#include <math.h>
#include <string.h>

#include "phases/signature.h"

/* Half the Manhattan distance: this share of the counts may move to other paths. */
#define VECTOR_TOLERANCE 0.25
/* A path is hot at this fraction of the hottest path's share. */
#define HOT_FRACTION 0.08
/* A path that falls to this part of its share has left the hot set, wherever it lands. */
#define COOLED 0.33
/* This part of the two hot sets may lie outside their overlap. */
#define WORKING_SET_TOLERANCE 0.3
/* One value must hold this much of a site to be a feature. Random values never do. */
#define PURE 0.75
/* A value's share of its site wanders by this much from one interval to the next. */
#define PURITY_NOISE 0.25
/* The share of the value samples that may change their value. Rarer sites are too noisy. */
#define VALUE_TOLERANCE 0.2
/* A mean trip count may change by this factor before it counts as a change at all. */
#define TRIP_RATIO_TOLERANCE 3.0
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
        result.lacking +=
            path->share >= hot && (!other || other->share < greater(warm, COOLED * path->share));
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

/* The most that `value` can have of the site. */
static double share_at_most(const cobra_hot_value *site, uint64_t value) {
    double purity = fraction(site->purity);
    return site->value == value || purity < 1 - purity ? purity : 1 - purity;
}

/* Unlike the trip count, this is linear in a mixture of two phases. */
static double exit_rate(const cobra_hot_value *loop) {
    return 1 / ((double)loop->value + 1);
}

/* How far one site has moved, from 0 to 1. */
static double site_change(const cobra_hot_value *a, const cobra_hot_value *b) {
    if (a->is_trips && b->is_trips)
        return greater(0, 1 - TRIP_RATIO_TOLERANCE / greater(exit_rate(a) / exit_rate(b),
                                                             exit_rate(b) / exit_rate(a)));
    const cobra_hot_value *purer = a->purity > b->purity ? a : b, *other = purer == a ? b : a;
    double loss = fraction(purer->purity) - share_at_most(other, purer->value);
    return fraction(purer->purity) < PURE ? 0
                                          : greater(0, loss - PURITY_NOISE) / (1 - PURITY_NOISE);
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

/* Sums for the least-squares place of a mixture on the line from `b` to `a`. */
typedef struct {
    double along, length;
} projection;

static void project(projection *sums, double weight, double mixed, double a, double b) {
    sums->along += weight * (mixed - b) * (a - b);
    sums->length += weight * (a - b) * (a - b);
}

static double path_share(const cobra_signature *signature, uint32_t key) {
    const cobra_hot_path *path = cobra_signature_path(signature, key);
    return path ? path->share : 0;
}

static void project_paths(projection *sums, const cobra_signature *mixed, const cobra_signature *a,
                          const cobra_signature *b) {
    for (const cobra_hot_path *path = a->paths; path < a->paths + a->path_count; path++)
        project(sums, 1, path_share(mixed, path->key), path->share, path_share(b, path->key));
    for (const cobra_hot_path *path = b->paths; path < b->paths + b->path_count; path++)
        if (!cobra_signature_path(a, path->key))
            project(sums, 1, path_share(mixed, path->key), 0, path->share);
}

static void project_values(projection *sums, const cobra_signature *mixed, const cobra_signature *a,
                           const cobra_signature *b) {
    for (const cobra_hot_value *in_a = a->values; in_a < a->values + a->value_count; in_a++) {
        const cobra_hot_value *in_b = cobra_signature_value(b, in_a->key);
        const cobra_hot_value *in_mixed = cobra_signature_value(mixed, in_a->key);
        if (!in_b || !in_mixed)
            continue;
        if (in_a->is_trips)
            project(sums, in_a->share, exit_rate(in_mixed), exit_rate(in_a), exit_rate(in_b));
        uint64_t value = in_a->purity > in_b->purity ? in_a->value : in_b->value;
        project(sums, in_a->share, share_at_most(in_mixed, value), share_at_most(in_a, value),
                share_at_most(in_b, value));
    }
}

/* Paths are counted exactly, so they decide if they can. Cost is the noisiest. */
double cobra_signature_share_of(const cobra_signature *mixed, const cobra_signature *a,
                                const cobra_signature *b) {
    projection sums = {0, 0};
    if (value_distance(a, b) > COBRA_SAME_PHASE &&
        path_distance(COBRA_MONITOR_VECTOR, a, b) <= COBRA_SAME_PHASE)
        project_values(&sums, mixed, a, b);
    else if (cost_distance(a->cost_ps, b->cost_ps) > COBRA_SAME_PHASE && mixed->cost_ps &&
             path_distance(COBRA_MONITOR_VECTOR, a, b) <= COBRA_SAME_PHASE)
        project(&sums, 1, mixed->cost_ps, a->cost_ps, b->cost_ps);
    else
        project_paths(&sums, mixed, a, b);
    return sums.along <= 0 ? 0 : sums.along < sums.length ? sums.along / sums.length : 1;
}
