/* Preferential numbering: gives known paths slots so close together that a small array holds them.
 *
 * One register carries two sums. Its lower half is the slot. A path that is not known may get any
 * slot, even a known one's, so the upper half keeps the Ball-Larus id, which tells them apart. */
#ifndef COBRA_PATH_NUMBERING_PREFERENTIAL_H
#define COBRA_PATH_NUMBERING_PREFERENTIAL_H

#include <stddef.h>

#include "path-numbering/placement.h"

#define COBRA_PREFERENTIAL_ID_SHIFT 32

/* A path's sum, its start value included, is `(id << COBRA_PREFERENTIAL_ID_SHIFT) + slot`. The
 * slot of a path that is not known may be negative. */
typedef struct {
    cobra_path_values values;
    uint64_t entry_value;
    uint32_t slot_count;
    const int64_t *slots; /* by known path */
} cobra_preferential;

/* `known` holds distinct ids. Free the result with free(). */
cobra_preferential *cobra_preferential_new(const cobra_graph *graph, const bool *cut,
                                           cobra_numbering *numbering, const uint32_t *known,
                                           size_t known_count, cobra_error *error);

#endif
