/* Replaces the estimates in an account by what hardware events measured. */
#ifndef COBRA_OPT_EXPLAIN_MEASURED_H
#define COBRA_OPT_EXPLAIN_MEASURED_H

#include "analysis/point_costs.h"
#include "cobra-opt/explain/account.h"

/* Adds the events of all of a function's points. */
void cobra_sum_events(const cobra_function_costs *costs, double sums[COBRA_ACCOUNTED_EVENTS]);

/* `own` holds the events of the account's code, and `all` those of its whole stretch: an event that
 * is zero there was not sampled, and its cost stays an estimate, within the cycles that are left.
 */
void cobra_measure_account(cobra_account *account, const double own[COBRA_ACCOUNTED_EVENTS],
                           const double all[COBRA_ACCOUNTED_EVENTS]);

#endif
