/* Offers a process to the monitor of a folder. Whatever fails here fails in silence, and counting
 * goes on. */
#ifndef COBRA_RUNTIME_CORE_WATCH_H
#define COBRA_RUNTIME_CORE_WATCH_H

#include "profile/format/run_layout.h"
#include "runtime/core/process.h"

/* Shared by the images that count into one folder. */
typedef struct cobra_watch {
    struct cobra_watch *next;
    const char *folder;
    const char *monitor; /* the program's absolute path, or NULL if this process may start none */
    cobra_run *run;      /* or NULL */
} cobra_watch;

static inline cobra_block_tail *cobra_block_tail_of(const cobra_image *image,
                                                    const cobra_thread_block *block) {
    return (cobra_block_tail *)((char *)block->header + image->block_size) - 1;
}

/* Has the image watched, unless the user forbids it, and starts a monitor if the folder has none.
 * `built_with` is where the monitor was at compile time, or empty. */
void cobra_watch_image(cobra_process *process, cobra_image *image, const char *built_with);

/* In a new child: leaves the parent's runs for its own. */
void cobra_watch_child(cobra_process *process);

/* Tells the monitor which thread counts in a block from now on; with a `tid` of zero, none. */
void cobra_watch_block(const cobra_image *image, const cobra_thread_block *block, int tid);

/* Tells the monitors to forget what the process has done so far. */
void cobra_watch_reset(const cobra_process *process);

#endif
