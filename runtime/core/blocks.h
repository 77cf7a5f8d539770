/* Gives each thread a block of its own, and hands a dead thread's block, uncleared, to the next.
 * Death is asked of the kernel when a block is wanted. A pthread key would need malloc, miss the
 * counts of later destructors, and run out in a process with a thousand libraries. */
#ifndef COBRA_RUNTIME_CORE_BLOCKS_H
#define COBRA_RUNTIME_CORE_BLOCKS_H

#include "runtime/core/process.h"

/* Locks the process, as cobra_process_lock() does. In a new child it first leaves the parent's
 * blocks: the forking thread gets other storage at the same addresses, since its frames hold them.
 */
uint64_t cobra_blocks_lock(cobra_process *process);

cobra_thread_block *cobra_block_of_this_thread(cobra_process *process, cobra_image *image);

/* Adds a block that no thread owns. Returns NULL if the image has storage, but none is left. */
cobra_thread_block *cobra_block_add(cobra_process *process, cobra_image *image);

/* Notes what the block holds now, which earlier runs may have put there. */
void cobra_block_take_baseline(const cobra_image *image, cobra_thread_block *block);

#endif
