/* How many counters and value tables a description stands for. */
#ifndef COBRA_PROFILE_UNITS_UNIT_SLOTS_H
#define COBRA_PROFILE_UNITS_UNIT_SLOTS_H

#include "profile/units/unit.h"

typedef struct {
    uint64_t counters, tables;
} cobra_slot_totals;

static inline cobra_slot_totals cobra_unit_slot_totals(const cobra_unit *unit) {
    cobra_slot_totals totals = {0, 0};
    for (uint32_t i = 0; i < unit->function_count; i++) {
        const cobra_function *function = &unit->functions[i];
        totals.counters +=
            function->has_entry_counter + (uint64_t)cobra_function_path_counters(function);
        for (uint32_t site = 0; site < function->site_count; site++)
            ++*(cobra_site_has_table(function->sites[site].kind) ? &totals.tables
                                                                 : &totals.counters);
    }
    return totals;
}

#endif
