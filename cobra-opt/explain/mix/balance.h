/* Gives machine blocks executions that agree with each other: what enters a block leaves it. */
#ifndef COBRA_OPT_EXPLAIN_MIX_BALANCE_H
#define COBRA_OPT_EXPLAIN_MIX_BALANCE_H

#include "cobra-opt/explain/mix/code.h"

/* On entry each block's executions are an upper bound, which may be infinite. Those of a trusted
 * block are taken as exact, unless its neighbours cannot have run that often. */
void cobra_balance_blocks(cobra_machine_function *function, const bool *is_trusted);

#endif
