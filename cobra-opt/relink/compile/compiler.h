#ifndef COBRA_OPT_RELINK_COMPILE_COMPILER_H
#define COBRA_OPT_RELINK_COMPILE_COMPILER_H

#include "cobra-opt/relink/host/session.h"

/* Runs cobra-cc in the working directory, at low priority. NULL follows the last argument. It is
 * ended if it outlasts the session's limit, the host or the caller. The error gives its first
 * complaint. */
bool cobra_run_compiler(cobra_relink_session *session, char *const *arguments, cobra_error *error);

/* The CPU time of all compilers so far. */
uint64_t cobra_compilers_time_ns(void);

#endif
