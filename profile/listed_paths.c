#include "profile/listed_paths.h"

#include "path-numbering/selective.h"
#include "support/saturate.h"

uint64_t cobra_selected_count(const cobra_record *record, cobra_sequence wanted) {
    uint64_t count = 0;
    for (size_t i = 0; i < record->slot_count; i++)
        if (cobra_sequence_ends_with(record->function->listed[record->slots[i].id], wanted))
            cobra_accumulate(&count, record->slots[i].count);
    return count;
}

static bool sum_by_id(const cobra_record *record, uint64_t first_path, cobra_tally *sums,
                      cobra_error *error) {
    cobra_cell_rows new_paths =
        cobra_cells_after(record->cells, cobra_new_paths_root(record->unit_checksum));
    bool ok = true;
    for (size_t i = 0; ok && i < record->slot_count; i++) {
        uint32_t id = cobra_path_of_counter(record->function, record->slots[i].id);
        if (id != COBRA_NO_INDEX)
            ok = cobra_tally_add(sums, (cobra_tally_row){id, 0, record->slots[i].count}, 1, error);
    }
    for (size_t i = 0; ok && i < new_paths.count; i++) {
        cobra_tally_row row = {new_paths.rows[i].minor - first_path, 0, new_paths.rows[i].count};
        if (row.major < record->function->path_count)
            ok = cobra_tally_add(sums, row, 1, error);
    }
    return ok;
}

bool cobra_unlist_paths(cobra_record *record, uint64_t first_path, cobra_pool *pool,
                        cobra_error *error) {
    record->slots = record->paths;
    record->slot_count = record->path_count;
    cobra_tally sums = {0};
    bool ok = sum_by_id(record, first_path, &sums, error);
    record->path_count = cobra_tally_size(&sums);
    const cobra_tally_row *rows = ok ? cobra_tally_rows(&sums, pool, error) : NULL;
    cobra_path_count *paths = cobra_pool_array(pool, record->path_count, sizeof *paths, error);
    for (size_t i = 0; rows && paths && i < record->path_count; i++)
        paths[i] = (cobra_path_count){rows[i].major, rows[i].count};
    record->paths = paths;
    cobra_tally_clear(&sums);
    return rows && paths;
}
