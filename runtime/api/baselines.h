/* A block may hold earlier runs' counts. Its baseline tells them from this process's own. */
#ifndef COBRA_RUNTIME_API_BASELINES_H
#define COBRA_RUNTIME_API_BASELINES_H

#include "runtime/core/process.h"

/* Locks the process, as cobra_blocks_lock() does, and sees that every block has a baseline. */
uint64_t cobra_baselines_lock(cobra_process *process);

#endif
