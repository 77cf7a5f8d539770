#ifndef COBRA_RUNTIME_RELINK_SLOTS_H
#define COBRA_RUNTIME_RELINK_SLOTS_H

#include "runtime/relink/control_block.h"

/* Empties the slots that `old` filled, and fills those of `next` as the request `kind` asks. Either
 * may be NULL. Any mixture of the two is a correct program, so no thread has to stop. Returns 0, or
 * the error with which the system refused. */
int cobra_swap_slots(const cobra_version_table *old, const cobra_version_table *next,
                     cobra_request_kind kind);

#endif
