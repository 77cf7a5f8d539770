#include "phases/signature.h"

#include <stdlib.h>
#include <string.h>

static bool is_zero(const void *bytes, size_t size) {
    static const cobra_signature zero;
    return !memcmp(bytes, &zero, size);
}

static bool has_valid_paths(const cobra_signature *signature) {
    const cobra_hot_path *paths = signature->paths;
    uint32_t count = signature->path_count;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!paths[i].share || (i && paths[i - 1].key >= paths[i].key))
            return false;
        total += paths[i].share;
    }
    return total <= COBRA_WHOLE_SHARE &&
           is_zero(paths + count, (COBRA_SIGNATURE_PATHS - count) * sizeof *paths);
}

static bool has_valid_values(const cobra_signature *signature) {
    const cobra_hot_value *values = signature->values;
    uint32_t count = signature->value_count;
    for (uint32_t i = 0; i < count; i++)
        if (!values[i].share || values[i].share > COBRA_WHOLE_SHARE ||
            values[i].purity > COBRA_WHOLE_SHARE || values[i].is_trips > 1 ||
            (i && values[i - 1].key >= values[i].key))
            return false;
    return is_zero(values + count, (COBRA_SIGNATURE_VALUES - count) * sizeof *values);
}

bool cobra_signature_is_valid(const cobra_signature *signature) {
    size_t length = strnlen(signature->region, COBRA_REGION_NAME_SIZE);
    return signature->path_count <= COBRA_SIGNATURE_PATHS &&
           signature->value_count <= COBRA_SIGNATURE_VALUES &&
           signature->part_count <= COBRA_MOST_PHASES && length < COBRA_REGION_NAME_SIZE &&
           is_zero(signature->region + length, COBRA_REGION_NAME_SIZE - length) &&
           has_valid_paths(signature) && has_valid_values(signature);
}

const cobra_hot_path *cobra_signature_path(const cobra_signature *signature, uint32_t key) {
    uint32_t low = 0, high = signature->path_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (signature->paths[middle].key == key)
            return &signature->paths[middle];
        if (signature->paths[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const cobra_hot_value *cobra_signature_value(const cobra_signature *signature, uint32_t key) {
    for (uint32_t i = 0; i < signature->value_count; i++)
        if (signature->values[i].key == key)
            return &signature->values[i];
    return NULL;
}

void cobra_signature_offer_path(cobra_signature *signature, cobra_hot_path path) {
    cobra_hot_path *paths = signature->paths;
    uint32_t gap = signature->path_count;
    if (gap == COBRA_SIGNATURE_PATHS) {
        gap = 0;
        for (uint32_t i = 1; i < COBRA_SIGNATURE_PATHS; i++)
            gap = paths[i].share < paths[gap].share ? i : gap;
    }
    if (path.share <= paths[gap].share)
        return;
    signature->path_count += gap == signature->path_count;
    for (; gap > 0 && paths[gap - 1].key > path.key; gap--)
        paths[gap] = paths[gap - 1];
    for (; gap + 1 < signature->path_count && paths[gap + 1].key < path.key; gap++)
        paths[gap] = paths[gap + 1];
    paths[gap] = path;
}

static int by_key(const void *a, const void *b) {
    uint32_t left = ((const cobra_hot_value *)a)->key, right = ((const cobra_hot_value *)b)->key;
    return (left > right) - (left < right);
}

void cobra_signature_offer_value(cobra_signature *signature, cobra_hot_value value) {
    cobra_hot_value *lightest = signature->values;
    for (uint32_t i = 1; i < COBRA_SIGNATURE_VALUES; i++)
        if (signature->values[i].share < lightest->share)
            lightest = &signature->values[i];
    if (value.share <= lightest->share)
        return;
    signature->value_count += !lightest->share;
    *lightest = value;
    qsort(signature->values, signature->value_count, sizeof value, by_key);
}

/* `part` is the share of `b` in the result. */
static uint32_t mix(uint64_t a, uint64_t b, uint64_t part) {
    return (uint32_t)((a * (COBRA_WHOLE_SHARE - part) + b * part) / COBRA_WHOLE_SHARE);
}

static uint64_t share_of(uint64_t part, uint64_t rest) {
    unsigned __int128 total = (unsigned __int128)part + rest;
    return total ? (uint64_t)((unsigned __int128)part * COBRA_WHOLE_SHARE / total)
                 : COBRA_WHOLE_SHARE / 2;
}

static void blend_paths(cobra_signature *blend, const cobra_signature *a, const cobra_signature *b,
                        uint64_t part) {
    for (const cobra_hot_path *path = a->paths; path < a->paths + a->path_count; path++) {
        const cobra_hot_path *other = cobra_signature_path(b, path->key);
        uint32_t share = mix(path->share, other ? other->share : 0, part);
        cobra_signature_offer_path(blend, (cobra_hot_path){path->key, share});
    }
    for (const cobra_hot_path *path = b->paths; path < b->paths + b->path_count; path++)
        if (!cobra_signature_path(a, path->key))
            cobra_signature_offer_path(blend,
                                       (cobra_hot_path){path->key, mix(0, path->share, part)});
}

/* Of two values the heavier stays, and is diluted by the other's samples. */
static cobra_hot_value blend_value(const cobra_hot_value *a, const cobra_hot_value *b,
                                   uint64_t part) {
    uint32_t a_share = mix(a ? a->share : 0, 0, part), b_share = mix(0, b ? b->share : 0, part);
    cobra_hot_value blend = a ? *a : *b;
    blend.share = a_share + b_share;
    if (!a || !b)
        return blend;
    part = share_of(b_share, a_share);
    if (blend.is_trips) {
        blend.value = mix((uint32_t)a->value, (uint32_t)b->value, part);
        return blend;
    }
    uint32_t a_purity = mix(a->purity, 0, part), b_purity = mix(0, b->purity, part);
    blend.value = a_purity >= b_purity ? a->value : b->value;
    blend.purity = (a->value == blend.value) * a_purity + (b->value == blend.value) * b_purity;
    return blend;
}

cobra_signature cobra_signature_blend(const cobra_signature *a, uint64_t a_weight,
                                      const cobra_signature *b, uint64_t b_weight) {
    uint64_t part = share_of(b_weight, a_weight);
    cobra_signature blend = {.part_count = a->part_count};
    memcpy(blend.region, a->region, sizeof blend.region);
    blend.cost_ps =
        mix(a->cost_ps ? a->cost_ps : b->cost_ps, b->cost_ps ? b->cost_ps : a->cost_ps, part);
    blend_paths(&blend, a, b, part);
    for (const cobra_hot_value *value = a->values; value < a->values + a->value_count; value++)
        cobra_signature_offer_value(&blend,
                                    blend_value(value, cobra_signature_value(b, value->key), part));
    for (const cobra_hot_value *value = b->values; value < b->values + b->value_count; value++)
        if (!cobra_signature_value(a, value->key))
            cobra_signature_offer_value(&blend, blend_value(NULL, value, part));
    return blend;
}
