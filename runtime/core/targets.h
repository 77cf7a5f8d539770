#ifndef COBRA_RUNTIME_CORE_TARGETS_H
#define COBRA_RUNTIME_CORE_TARGETS_H

#include <stdint.h>

/* The id of the instrumented function that a call of `target` leads to, or NULL. Never faults. */
const uint64_t *cobra_target_id(uintptr_t target);

#endif
