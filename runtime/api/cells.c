#include "runtime/api/cells.h"

static cobra_cell *baseline_of(const cobra_image *image, const cobra_thread_block *block) {
    return (cobra_cell *)(block->baseline + cobra_first_cell_word(cobra_image_slot_count(image)));
}

/* The owner never writes what is forgotten, so this cannot race with it. */
void cobra_cells_forget(const cobra_image *image, cobra_thread_block *block) {
    volatile cobra_cell *cells = block->cells;
    cobra_cell *baseline = baseline_of(image, block);
    for (size_t i = 0; i < image->cell_count; i++) {
        uint64_t fresh = cells[i].count - baseline[i].count;
        if (fresh) {
            baseline[i].count += fresh;
            cells[i].forgotten += fresh;
        }
    }
}

/* Copies at most `most` cells that have counts, unless `out` is NULL. Returns their number. */
static size_t copy_cells(const cobra_process *process, cobra_cell *out, size_t most) {
    size_t count = 0;
    for (const cobra_image *image = process->images; image; image = image->next) {
        for (const cobra_thread_block *block = image->blocks; block; block = block->next) {
            const volatile cobra_cell *cells = block->cells;
            for (size_t i = 0; i < image->cell_count && count < most; i++) {
                uint64_t fresh = cells[i].count - baseline_of(image, block)[i].count;
                if (fresh && out)
                    out[count] = (cobra_cell){cells[i].key, fresh, cells[i].prefix, 0};
                count += fresh != 0;
            }
        }
    }
    return count;
}

size_t cobra_cells_section_size(const cobra_process *process) {
    size_t count = copy_cells(process, NULL, SIZE_MAX);
    return count ? sizeof(cobra_section_header) + count * sizeof(cobra_cell) : 0;
}

void cobra_cells_put_section(const cobra_process *process, cobra_section_header *section,
                             size_t size) {
    if (!size)
        return;
    section->kind = COBRA_SECTION_SNAPSHOT_CELLS;
    section->size = size - sizeof *section;
    copy_cells(process, (cobra_cell *)(section + 1), section->size / sizeof(cobra_cell));
}
