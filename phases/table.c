#include "phases/table.h"

#include <math.h>

#include "support/clock.h"

/* Dozens of intervals: enough to average their noise away. */
#define LEARNING_NS (500 * COBRA_NS_PER_MS)

/* Combinations can far outnumber their parts, and must leave room for them. */
#define ROOM_FOR_COMBINATIONS (COBRA_MOST_PHASES * 3 / 4)

cobra_match cobra_phase_table_nearest(const cobra_phase_table *table,
                                      const cobra_signature *signature) {
    cobra_match best = {COBRA_NO_PHASE, INFINITY};
    for (uint32_t phase = 0; phase < table->count; phase++) {
        double distance = cobra_signature_distance_by(table->monitor, signature,
                                                      &table->entries[phase].signature);
        if (distance < best.distance)
            best = (cobra_match){phase, distance};
    }
    return best;
}

uint32_t cobra_phase_table_name(cobra_phase_table *table, const cobra_signature *signature,
                                uint64_t cpu_ns, double reach) {
    cobra_match match = cobra_phase_table_nearest(table, signature);
    if (match.distance <= COBRA_SAME_PHASE)
        cobra_phase_table_learn(table, match.phase, signature, cpu_ns);
    if (match.distance <= reach || table->count == COBRA_MOST_PHASES)
        return match.phase;
    table->entries[table->count] = (cobra_table_entry){*signature, cpu_ns, 0};
    return table->count++;
}

void cobra_phase_table_learn(cobra_phase_table *table, uint32_t phase,
                             const cobra_signature *signature, uint64_t cpu_ns) {
    cobra_table_entry *entry = &table->entries[phase];
    if (entry->learned_ns >= LEARNING_NS)
        return;
    entry->signature =
        cobra_signature_blend(&entry->signature, entry->learned_ns, signature, cpu_ns);
    entry->learned_ns += cpu_ns;
}

uint32_t cobra_phase_table_combine(cobra_phase_table *table, uint64_t parts) {
    for (uint32_t phase = 0; phase < table->count; phase++)
        if (table->entries[phase].parts == parts)
            return phase;
    if (table->count >= ROOM_FOR_COMBINATIONS)
        return COBRA_NO_PHASE;
    cobra_signature whole = {0};
    for (uint32_t phase = 0; phase < table->count; phase++) {
        if (!(parts >> phase & 1))
            continue;
        whole =
            cobra_signature_blend(&whole, whole.part_count, &table->entries[phase].signature, 1);
        whole.part_count++;
    }
    table->entries[table->count] = (cobra_table_entry){whole, LEARNING_NS, parts};
    return table->count++;
}
