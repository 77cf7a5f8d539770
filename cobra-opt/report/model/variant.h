/* A variant is the copies of one function that were compiled alike, so that their paths have the
 * same ids. The copies of an inline function can differ by what was inlined into them. */
#ifndef COBRA_OPT_REPORT_MODEL_VARIANT_H
#define COBRA_OPT_REPORT_MODEL_VARIANT_H

#include "path-numbering/numbering.h"
#include "profile/records.h"
#include "support/pool.h"

typedef struct {
    /* The sums of the copies' counts, with the function of the hottest copy that has lines. */
    cobra_record record;
    cobra_numbering *numbering;        /* NULL if no path ran; for its owner to free */
    const cobra_record *const *copies; /* set only in a catalog */
    size_t copy_count;
} cobra_variant;

/* Orders functions. Zero means that they are of one variant. */
int cobra_compare_shapes(const cobra_function *a, const cobra_function *b);

/* Adds up `count` records of one shape. The sums live in `pool`. */
bool cobra_variant_sum(cobra_variant *variant, const cobra_record *const *copies, size_t count,
                       cobra_pool *pool, cobra_error *error);

/* The variant of one record alone. */
bool cobra_variant_of(cobra_variant *variant, const cobra_record *record, cobra_error *error);

/* The IR instructions of one run of a path. */
uint64_t cobra_variant_path_size(const cobra_variant *variant, uint64_t id);

#endif
