#ifndef COBRA_RUNTIME_CORE_VALUE_TABLE_H
#define COBRA_RUNTIME_CORE_VALUE_TABLE_H

#include "profile/format/live_layout.h"

/* Adds weight to `value`. In a full table it wears down the lightest value and then takes its
 * place, so a kept weight is never too high. The total weight is the caller's to keep. */
static inline void cobra_value_table_add(cobra_value_table *table, uint64_t value,
                                         uint64_t weight) {
    int lightest = 0;
    for (int i = 0; i < COBRA_TABLE_VALUES; i++) {
        if (table->values[i].value == value) {
            table->values[i].weight += weight;
            return;
        }
        if (table->values[i].weight < table->values[lightest].weight)
            lightest = i;
    }
    uint64_t held = table->values[lightest].weight;
    if (held <= weight)
        table->values[lightest].value = value;
    table->values[lightest].weight = held <= weight ? weight - held : held - weight;
}

#endif
