/* Profiles of sample_unit, and what reading them gives. */
#ifndef COBRA_TEST_SUPPORT_SAMPLES_H
#define COBRA_TEST_SUPPORT_SAMPLES_H

#include "profile/records.h"
#include "test-suite/unit/support/units.h"

/* The KEY.units of an image that holds sample_unit("/src/a.c") alone. */
cobra_buffer sample_units(void);

/* Writes that file and block `number` into a scratch folder. Returns the block's path. */
const char *write_sample(const char *folder, int number, sample_slots slots);

/* Reads a scratch file or folder, and gives the counts of "branch" and "loop" as slots again.
 * The table has the heaviest values first. */
sample_slots read_sample(const char *name);

/* Whether a scratch file or folder can be read, as far as its records. */
bool can_read(const char *name, cobra_error *error);

#endif
