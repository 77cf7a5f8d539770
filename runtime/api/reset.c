/* Only a block's owner may write its counters, so a reset adds their negatives to a ledger. */
#include "runtime/api/baselines.h"
#include "runtime/api/cells.h"
#include "runtime/core/blocks.h"
#include "runtime/core/files.h"
#include "runtime/core/folder.h"
#include "runtime/core/watch.h"
#include "runtime/include/cobra/cobra.h"

/* Whether the block is part of the profile. A folder that cannot be opened is taken to be whole. */
static bool is_in_folder(int folder, const cobra_image *image, const cobra_thread_block *block) {
    return block->is_stored && (folder < 0 || !cobra_files_is_gone(folder, image, &block->file));
}

/* Without a ledger the counts are only forgotten. */
static void take_back_counts(const cobra_image *image, cobra_thread_block *block,
                             cobra_thread_block *ledger) {
    const volatile uint64_t *counters = cobra_block_counters(block);
    for (size_t i = 0; i < image->counter_count; i++) {
        uint64_t fresh = counters[i] - block->baseline[i];
        if (!fresh)
            continue;
        block->baseline[i] += fresh;
        if (ledger)
            cobra_block_counters(ledger)[i] -= fresh;
    }
}

/* Tables cannot be subtracted. A race with the owner costs a sample, not a count. */
static void restore_tables(const cobra_image *image, const cobra_thread_block *block) {
    volatile uint64_t *slots = cobra_block_counters(block);
    for (size_t i = image->counter_count; i < cobra_image_slot_count(image); i++)
        if (slots[i] != block->baseline[i])
            slots[i] = block->baseline[i];
}

static void renew_ledger(cobra_process *process, cobra_image *image) {
    /* The old one stays as a block that no thread owns, and must add nothing to a snapshot. */
    if (image->ledger)
        cobra_block_take_baseline(image, image->ledger);
    image->ledger = cobra_block_add(process, image);
}

/* What went with a deleted folder must not be taken from the one that now has its name. */
static void reset_image(cobra_process *process, cobra_image *image) {
    int folder = cobra_folder_open(process, image->folder);
    if (!image->ledger || (image->ledger->is_stored && !is_in_folder(folder, image, image->ledger)))
        renew_ledger(process, image);
    for (cobra_thread_block *block = image->blocks; block; block = block->next) {
        if (block == image->ledger)
            continue;
        take_back_counts(image, block, is_in_folder(folder, image, block) ? image->ledger : NULL);
        restore_tables(image, block);
        cobra_cells_forget(image, block);
    }
    if (folder >= 0)
        COBRA_OS(SYS_close, folder);
}

void cobra_reset(void) {
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_baselines_lock(process);
    for (cobra_image *image = process->images; image; image = image->next)
        reset_image(process, image);
    cobra_watch_reset(process);
    cobra_process_unlock(process, signal_mask);
}
