#include "runtime/api/baselines.h"

#include "runtime/core/blocks.h"

uint64_t cobra_baselines_lock(cobra_process *process) {
    uint64_t signal_mask = cobra_blocks_lock(process);
    process->keeps_baselines = true;
    for (cobra_image *image = process->images; image; image = image->next)
        for (cobra_thread_block *block = image->blocks; block; block = block->next)
            if (!block->baseline)
                cobra_block_take_baseline(image, block);
    return signal_mask;
}

/* Images that start later cannot see the API's symbols unless the host exports them. */
__attribute__((constructor(101))) static void ask_for_baselines(void) {
    cobra_process *process = cobra_process_get();
    cobra_process_unlock(process, cobra_baselines_lock(process));
}
