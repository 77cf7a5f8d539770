/* One unit's counts as sorted rows, from which its records are read. */
#ifndef COBRA_PROFILE_UNIT_ROWS_H
#define COBRA_PROFILE_UNIT_ROWS_H

#include "profile/observations/facts.h"
#include "profile/store.h"

/* Keyed as the tallies of a cobra_stored_unit are. */
typedef struct {
    cobra_tally_row *counters, *values;
    size_t counter_count, value_count;
} cobra_unit_rows;

/* The counts that `facts` give the unit, or its own if that is NULL, times its sampling period. */
bool cobra_find_unit_rows(const cobra_stored_unit *unit, const cobra_fact_list *facts,
                          cobra_pool *pool, cobra_unit_rows *rows, cobra_error *error);

#endif
