/* Turns frames into calling contexts, and keeps their number in bounds. A cycle of calls that
 * repeats at once is folded, so a recursion has the same context at any depth. */
#ifndef COBRA_MONITOR_CONTEXTS_TREE_H
#define COBRA_MONITOR_CONTEXTS_TREE_H

#include "binary/unwind/unwind.h"
#include "profile/observations/contexts.h"

/* The context of the frame's innermost inlined call. It is `caller` itself for the C library's
 * start-up code, and if there is no room for more. */
const cobra_context *cobra_enter_frame(cobra_contexts *contexts, const cobra_context *caller,
                                       const cobra_frame *frame);

/* The context that stands for unknown callers. */
const cobra_context *cobra_enter_unknown(cobra_contexts *contexts);

#endif
