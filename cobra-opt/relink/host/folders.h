/* Where versions are kept: a private folder for each process, and the cache of COBRA_CACHE. */
#ifndef COBRA_OPT_RELINK_HOST_FOLDERS_H
#define COBRA_OPT_RELINK_HOST_FOLDERS_H

#include "cobra-opt/relink/host/session.h"

/* Finds or makes the process's folder, and changes into it. */
bool cobra_enter_folder(cobra_relink_session *session, cobra_error *error);

/* Once the host has ended. The loaded files stay for a while, for perf to read their names. */
void cobra_leave_folder(const cobra_relink_session *session);

/* Finds or makes the folder for one build on this processor: in the cache, or else in the process's
 * folder. The caller frees the path. */
char *cobra_find_package_folder(cobra_relink_session *session, uint64_t build, cobra_error *error);

/* Another process may be about to use what is younger, and perf may want to read it. */
enum { COBRA_GRACE_SECONDS = 600 };

/* Deletes the entries of `folder` that match `pattern`, are this user's, have not been touched for
 * `seconds`, and are not spared by `keeps`. */
void cobra_sweep(const char *folder, const char *pattern, time_t seconds,
                 bool (*keeps)(const char *name, const void *context), const void *context);

#endif
