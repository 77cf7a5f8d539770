/* Turns a function of a profile into a unit of its own, as an index holds it. */
#ifndef COBRA_ANALYSIS_INDEX_FUNCTION_H
#define COBRA_ANALYSIS_INDEX_FUNCTION_H

#include "profile/format/live_layout.h"
#include "profile/records.h"

/* A description without lines or traits, which the caller frees. Copies of an inline function get
 * equal ones, whatever file holds them, and so do the builds of an unchanged function. */
uint8_t *cobra_describe_alone(const cobra_record *record, size_t *size, cobra_error *error);

/* The counts of such a unit, as a cobra_stored_unit holds them. Starts zeroed. */
typedef struct {
    cobra_tally counters, values, cells;
} cobra_lone_counts;

/* Adds the counts of a record whose description starts with `header`. */
bool cobra_lone_counts_add(cobra_lone_counts *counts, const cobra_record *record,
                           const cobra_unit_header *header, cobra_error *error);
void cobra_lone_counts_clear(cobra_lone_counts *counts);

#endif
