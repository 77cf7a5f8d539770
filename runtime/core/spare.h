/* Blocks set aside for threads and children that start when the process can no longer open files:
 * after dropping privileges, in a chroot, or out of descriptors. Forked children share them. */
#ifndef COBRA_RUNTIME_CORE_SPARE_H
#define COBRA_RUNTIME_CORE_SPARE_H

#include "runtime/core/process.h"

void cobra_spare_set_aside(int folder, cobra_image *image);

/* Takes a block for this process, and moves it to `address` unless that is NULL.
 * Returns NULL if none is left. */
cobra_block_header *cobra_spare_take(const cobra_process *process, cobra_image *image,
                                     void *address);

#endif
