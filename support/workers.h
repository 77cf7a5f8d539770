/* Shares a list of tasks among threads. */
#ifndef COBRA_SUPPORT_WORKERS_H
#define COBRA_SUPPORT_WORKERS_H

#include <stddef.h>

#include "support/error.h"

/* `worker` is below the number of workers, and runs one task at a time. */
typedef bool cobra_task(void *context, size_t worker, size_t index, cobra_error *error);

/* Starts the tasks in order, and no more after one has failed. The error is that of the first that
 * fails, as if there were one worker. The caller is worker zero, and may be the only one if no
 * thread can be had. */
bool cobra_run_tasks(cobra_task *task, void *context, size_t task_count, size_t worker_count,
                     cobra_error *error);

#endif
