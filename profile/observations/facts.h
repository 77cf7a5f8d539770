/* Facts are what the monitor, the memory model and `import` observe, beside the exact counts.
 * Each is a sum, so facts with one key add up. They name code by unit and index, never by address.
 */
#ifndef COBRA_PROFILE_OBSERVATIONS_FACTS_H
#define COBRA_PROFILE_OBSERVATIONS_FACTS_H

#include <stddef.h>
#include <stdint.h>

#include "profile/format/fact_layout.h"
#include "support/error.h"
#include "support/vector.h"

/* A zeroed set is empty. */
typedef struct {
    COBRA_VECTOR(cobra_fact) run;  /* those that came in order, as all do from a file */
    struct cobra_fact_cell *cells; /* the others */
} cobra_facts;

/* Facts by unit, kind, index and detail. */
typedef struct {
    const cobra_fact *items;
    size_t count;
} cobra_fact_list;

/* Adds to the fact with the same key, with saturation. Adding zero makes no fact. */
bool cobra_facts_add(cobra_facts *facts, cobra_fact fact, cobra_error *error);
bool cobra_facts_add_all(cobra_facts *facts, const cobra_facts *more, uint64_t weight,
                         cobra_error *error);

/* The count of the fact with this key, or zero. */
uint64_t cobra_facts_get(const cobra_facts *facts, cobra_fact key);

/* All facts, by unit, kind, index and detail. The caller frees them. */
cobra_fact *cobra_facts_sorted(const cobra_facts *facts, size_t *count, cobra_error *error);

/* The stretch of a list that has this unit and kind. */
cobra_fact_list cobra_facts_of_kind(cobra_fact_list list, uint64_t unit, uint32_t kind);

/* Orders two facts by their keys, as qsort wants it. */
int cobra_compare_facts(const void *left, const void *right);

size_t cobra_facts_size(const cobra_facts *facts);

void cobra_facts_clear(cobra_facts *facts);

#endif
