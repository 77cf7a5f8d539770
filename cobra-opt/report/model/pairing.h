/* Finds the same function in two profiles, which may come from trees in different places. */
#ifndef COBRA_OPT_REPORT_MODEL_PAIRING_H
#define COBRA_OPT_REPORT_MODEL_PAIRING_H

#include "cobra-opt/report/model/catalog.h"

typedef struct {
    const cobra_entry *sides[2]; /* one is NULL if only the other profile has the function */
} cobra_entry_pair;

/* Puts every entry of both catalogs into one pair. Among those of one name, the files with the
 * longest common ending go together. The caller frees the result. */
cobra_entry_pair *cobra_pair_entries(const cobra_catalog catalogs[2], size_t *count);

#endif
