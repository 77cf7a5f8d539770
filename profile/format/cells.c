#include "profile/format/cells.h"

#include <stdlib.h>

#define CELLS_PER_READ 1024

bool cobra_cells_read(cobra_tally *cells, const cobra_input_file *file, uint64_t offset,
                      uint64_t count, uint64_t weight, cobra_error *error) {
    cobra_cell chunk[CELLS_PER_READ];
    for (uint64_t done = 0; done < count; done += CELLS_PER_READ) {
        size_t length = count - done < CELLS_PER_READ ? count - done : CELLS_PER_READ;
        if (!cobra_input_read(file, offset + done * sizeof *chunk, chunk, length * sizeof *chunk,
                              error))
            return false;
        for (const cobra_cell *cell = chunk; cell < chunk + length; cell++) {
            cobra_tally_row row = {cell->prefix, cell->key - cell->prefix,
                                   cell->count - cell->forgotten};
            if (cell->key && cell->prefix && cell->count > cell->forgotten &&
                !cobra_tally_add(cells, row, weight, error))
                return false;
        }
    }
    return true;
}

cobra_cell_rows cobra_cells_after(cobra_cell_rows all, uint64_t prefix) {
    size_t low = 0, high = all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all.rows[middle].major < prefix)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < all.count && all.rows[high].major == prefix)
        high++;
    return high > low ? (cobra_cell_rows){all.rows + low, high - low} : (cobra_cell_rows){0};
}

typedef COBRA_VECTOR(uint64_t) cell_names;

static void add_longer(cobra_word_lists *lists, cell_names *names, cobra_cell_rows rows,
                       size_t before, size_t length) {
    for (size_t i = 0; i < rows.count; i++) {
        COBRA_PUSH(lists, {rows.rows[i].minor, rows.rows[i].count, before, length});
        COBRA_PUSH(names, cobra_cell_name(rows.rows[i].major + rows.rows[i].minor));
    }
}

bool cobra_cells_unfold(cobra_cell_rows all, uint64_t root, cobra_word_lists *lists,
                        cobra_error *error) {
    cell_names names = {0};
    add_longer(lists, &names, cobra_cells_after(all, root), 0, 1);
    for (size_t i = 0; !lists->failed && i < names.count && lists->count <= all.count; i++)
        add_longer(lists, &names, cobra_cells_after(all, names.items[i]), i,
                   lists->items[i].length + 1);
    free(names.items);
    if (lists->failed || names.failed)
        return cobra_out_of_memory(error);
    return lists->count <= all.count || cobra_fail_altered("its cells run in a circle", error);
}
