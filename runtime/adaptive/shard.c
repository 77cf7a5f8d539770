/* Linked into counting versions alone. */
#include <stddef.h>

#include "runtime/adaptive/abi.h"

uint64_t *COBRA_ATTACH_SHARD(cobra_unit_descriptor *unit, cobra_thread_state *state) {
    const cobra_shard *shard = (cobra_shard *)((char *)state - offsetof(cobra_shard, state));
    state->tables = (cobra_value_table *)(shard->block + unit->description->counter_count);
    return state->counters = shard->block;
}
