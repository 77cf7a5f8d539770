/* What cobra_reset() and cobra_snapshot() do about cells. Blocks must have their baselines. */
#ifndef COBRA_RUNTIME_API_CELLS_H
#define COBRA_RUNTIME_API_CELLS_H

#include "runtime/core/process.h"

void cobra_cells_forget(const cobra_image *image, cobra_thread_block *block);

/* The size of a section with the cells that have counts now; zero if none has. */
size_t cobra_cells_section_size(const cobra_process *process);

/* Fills a zeroed section of that size. */
void cobra_cells_put_section(const cobra_process *process, cobra_section_header *section,
                             size_t size);

#endif
