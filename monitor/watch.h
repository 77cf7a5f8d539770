/* The monitor's loop. */
#ifndef COBRA_MONITOR_WATCH_H
#define COBRA_MONITOR_WATCH_H

#include "phases/signature.h"
#include "support/error.h"

/* Watches the folder until no process has run in it for a second, or until it is deleted.
 * Fails if it cannot begin, as when the folder has a monitor already. */
bool cobra_watch_folder(const char *path, cobra_monitor_kind kind, cobra_error *error);

#endif
