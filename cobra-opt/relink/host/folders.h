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

/* Deletes the entries of `folder` that match `pattern`, are this user's, have not been touched for
 * a while, and are not spared by `keeps`. */
void cobra_sweep(const char *folder, const char *pattern,
                 bool (*keeps)(const char *name, const void *context), const void *context);

#endif
