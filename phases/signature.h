/* A signature sums up how a thread behaves: which paths it takes, with which values, at what cost.
 * It holds no pointer and no padding, so files store it as it is. A zeroed one is valid. */
#ifndef COBRA_PHASES_SIGNATURE_H
#define COBRA_PHASES_SIGNATURE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    COBRA_MOST_PHASES = 64, /* in a table; a set of them fits in a word */
    COBRA_SIGNATURE_PATHS = 64,
    COBRA_SIGNATURE_VALUES = 16,
    COBRA_REGION_NAME_SIZE = 48, /* with the terminator */
};

/* Shares are fractions of this. */
#define COBRA_WHOLE_SHARE (1u << 24)

typedef struct {
    uint32_t key;   /* a hash that names a counter */
    uint32_t share; /* of all counts */
} cobra_hot_path;

/* The commonest value of a site, or the mean trip count of a loop. */
typedef struct {
    uint64_t value;
    uint32_t key;      /* a hash that names the site */
    uint32_t share;    /* the site's, of the samples of all sites */
    uint32_t purity;   /* the value's share of the site's samples, at least */
    uint32_t is_trips; /* then the share is the loop's, of all counts, and the purity is zero */
} cobra_hot_value;

typedef struct {
    uint32_t path_count, value_count;
    uint32_t cost_ps; /* CPU time a path, in picoseconds; zero if unknown */
    /* Zero for a thread's phase. In a global phase, how many different phases run side by side. */
    uint32_t part_count;
    char region[COBRA_REGION_NAME_SIZE];            /* from cobra_region_begin(), or empty */
    cobra_hot_path paths[COBRA_SIGNATURE_PATHS];    /* by key; the rest is zero */
    cobra_hot_value values[COBRA_SIGNATURE_VALUES]; /* likewise */
} cobra_signature;

/* The two ways to compare paths. Both weigh values and cost alike. */
typedef enum {
    COBRA_MONITOR_VECTOR,      /* the normalised vector, by Manhattan distance */
    COBRA_MONITOR_WORKING_SET, /* the hot working set, by overlap */
} cobra_monitor_kind;

#define COBRA_DEFAULT_MONITOR COBRA_MONITOR_WORKING_SET

/* Distances up to this mean the same phase. */
#define COBRA_SAME_PHASE 1.0

/* The other functions take only signatures that pass this. The region may hold any bytes. */
bool cobra_signature_is_valid(const cobra_signature *signature);

/* Symmetric. A region's name decides alone: the result is then zero, or infinite. */
double cobra_signature_distance(const cobra_signature *a, const cobra_signature *b);
double cobra_signature_distance_by(cobra_monitor_kind monitor, const cobra_signature *a,
                                   const cobra_signature *b);

/* Takes `mixed` for a mixture of the other two, and gives the share of its counts that is `a`. */
double cobra_signature_share_of(const cobra_signature *mixed, const cobra_signature *a,
                                const cobra_signature *b);

/* The weighted mean, in integer arithmetic. The region and the part count are those of `a`. */
cobra_signature cobra_signature_blend(const cobra_signature *a, uint64_t a_weight,
                                      const cobra_signature *b, uint64_t b_weight);

/* These keep an entry if it is among the heaviest so far. Its key must be new to the signature. */
void cobra_signature_offer_path(cobra_signature *signature, cobra_hot_path path);
void cobra_signature_offer_value(cobra_signature *signature, cobra_hot_value value);

/* The entry with this key, or NULL. */
const cobra_hot_path *cobra_signature_path(const cobra_signature *signature, uint32_t key);
const cobra_hot_value *cobra_signature_value(const cobra_signature *signature, uint32_t key);

#endif
