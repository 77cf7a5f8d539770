/* Units for tests, in scratch memory. */
#ifndef COBRA_TEST_SUPPORT_UNITS_H
#define COBRA_TEST_SUPPORT_UNITS_H

#include "profile/format/live_layout.h"
#include "profile/units/unit.h"
#include "support/bytes.h"

/* A function with this graph, cut only where it loops. It has no lines and no sites. */
cobra_function bare_function(const char *name, cobra_graph graph);

/* A function in which every field is random. It uses the first two strings of its unit. */
cobra_function random_function(const char *name);

/* Copies the functions. The unit's strings are its path and one more. */
cobra_unit unit_of(const char *path, const cobra_function *functions, uint32_t count);

/* The slots of sample_unit. */
typedef struct {
    uint64_t branch_paths[2];
    uint64_t loop_entries, loop_paths[4], loop_select;
    cobra_value_table loop_targets;
} sample_slots;

#define SAMPLE_COUNTERS (offsetof(sample_slots, loop_targets) / sizeof(uint64_t))

/* Holds "branch", an if statement with no entry counter, and "loop", which has one, a select and an
 * indirect call. */
cobra_unit sample_unit(const char *path);

cobra_buffer describe(cobra_unit unit);

/* Makes the size and the checksum of a changed description right again. */
void reseal_description(uint8_t *bytes, size_t size);

#endif
