/* Matches the units that were linked into a binary with those of a profile. */
#ifndef COBRA_OPT_IMPORT_LINKED_UNITS_H
#define COBRA_OPT_IMPORT_LINKED_UNITS_H

#include "binary/binary.h"
#include "binary/points.h"
#include "profile/records.h"

typedef struct {
    size_t count, known; /* in the binary; and of those, in the profile */
    bool is_sampled;     /* some known unit was built with -fcobra-sampled */
} cobra_linked_units;

/* Adds the known units to `points`. The message does not name the file. */
bool cobra_find_linked_units(cobra_binary *binary, const cobra_records *records,
                             cobra_point_index *points, cobra_linked_units *units,
                             cobra_error *error);

#endif
