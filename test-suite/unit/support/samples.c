#include "test-suite/unit/support/samples.h"

#include <stdio.h>

#include "test-suite/unit/support/profile_files.h"
#include "test-suite/unit/support/scratch.h"

cobra_buffer sample_units(void) {
    return units_file(describe(sample_unit("/src/a.c")));
}

const char *write_sample(const char *folder, int number, sample_slots slots) {
    cobra_buffer units = sample_units();
    char ending[32];
    snprintf(ending, sizeof ending, "-%d" COBRA_COUNTS_SUFFIX, number);
    write_keyed(folder, units, COBRA_UNITS_SUFFIX, units);
    return write_keyed(folder, units, ending, block_of(units, bytes_of(&slots, sizeof slots), 1));
}

static void spread_paths(const cobra_record *record, uint64_t *counts) {
    for (size_t i = 0; i < record->path_count; i++)
        counts[record->paths[i].id] = record->paths[i].count;
}

sample_slots read_sample(const char *name) {
    cobra_error error = {""};
    cobra_profile *profile = cobra_profile_read(scratch_path("%s", name), &error);
    cobra_records *records = profile ? cobra_records_new(profile, &error) : NULL;
    require(records, error.message);
    const cobra_record *loop = cobra_records_named(records, "loop");
    sample_slots slots = {.loop_entries = loop->entries,
                          .loop_select = loop->sites[1].total,
                          .loop_targets.total_weight = loop->sites[0].total};
    spread_paths(cobra_records_named(records, "branch"), slots.branch_paths);
    spread_paths(loop, slots.loop_paths);
    for (size_t i = 0; i < loop->sites[0].value_count && i < COBRA_TABLE_VALUES; i++) {
        slots.loop_targets.values[i].value = loop->sites[0].values[i].value;
        slots.loop_targets.values[i].weight = loop->sites[0].values[i].weight;
    }
    cobra_records_free(records);
    cobra_profile_free(profile);
    return slots;
}

bool can_read(const char *name, cobra_error *error) {
    cobra_profile *profile = cobra_profile_read(scratch_path("%s", name), error);
    cobra_records *records = profile ? cobra_records_new(profile, error) : NULL;
    bool ok = records;
    cobra_records_free(records);
    cobra_profile_free(profile);
    return ok;
}
