/* monitor.lock: one monitor a folder, and the heartbeat that readers wait on. */
#ifndef COBRA_MONITOR_LOCK_H
#define COBRA_MONITOR_LOCK_H

#include <stdint.h>

#include "support/error.h"

typedef struct {
    int file;
    volatile uint64_t *heartbeat; /* the file's content */
} cobra_monitor_lock;

/* Opens the folder's lock, without taking it. A host that starts a monitor takes the lock first,
 * and passes it on as standard input; then that is used. */
bool cobra_monitor_lock_open(cobra_monitor_lock *lock, int folder, cobra_error *error);

/* Fails if another monitor has it. */
bool cobra_monitor_lock_take(const cobra_monitor_lock *lock);
void cobra_monitor_lock_release(const cobra_monitor_lock *lock);

/* Whether it has been deleted, as a rule with its folder. */
bool cobra_monitor_lock_is_gone(const cobra_monitor_lock *lock);

#endif
