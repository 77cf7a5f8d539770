/* Only a block's owner may write its counters, so a reset adds their negatives to a ledger. */
#include "runtime/api/baselines.h"
#include "runtime/core/blocks.h"
#include "runtime/include/cobra/cobra.h"

static void take_back_counts(const cobra_image *image, cobra_block *block) {
    const volatile uint64_t *counters = cobra_block_counters(block);
    for (size_t i = 0; i < image->counter_count; i++) {
        uint64_t fresh = counters[i] - block->baseline[i];
        if (!fresh)
            continue;
        block->baseline[i] += fresh;
        if (block->is_stored && image->ledger)
            cobra_block_counters(image->ledger)[i] -= fresh;
    }
}

/* Tables cannot be subtracted. A race with the owner costs a sample, not a count. */
static void restore_tables(const cobra_image *image, const cobra_block *block) {
    volatile uint64_t *slots = cobra_block_counters(block);
    for (size_t i = image->counter_count; i < cobra_image_slot_count(image); i++)
        if (slots[i] != block->baseline[i])
            slots[i] = block->baseline[i];
}

void cobra_reset(void) {
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_baselines_lock(process);
    for (cobra_image *image = process->images; image; image = image->next) {
        if (!image->ledger)
            image->ledger = cobra_block_add(process, image);
        for (cobra_block *block = image->blocks; block; block = block->next) {
            if (block == image->ledger)
                continue;
            take_back_counts(image, block);
            restore_tables(image, block);
        }
    }
    cobra_process_unlock(process, signal_mask);
}
