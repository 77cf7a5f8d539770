/* Compiler launchers, such as ccache and distcc, and what the wrappers must do under each. */
#ifndef COBRA_OPT_WRAPPER_LAUNCHER_H
#define COBRA_OPT_WRAPPER_LAUNCHER_H

#include "cobra-opt/wrapper/job.h"

typedef enum {
    COBRA_LAUNCHER_NONE,
    COBRA_LAUNCHER_CACHE,  /* preprocesses each file, and compiles it if the output is new */
    COBRA_LAUNCHER_CLIENT, /* preprocesses a file, and sends the output to a server */
    COBRA_LAUNCHER_SERVER, /* compiles what a client sent, in another folder and environment */
    COBRA_LAUNCHER_ICECC,  /* a client whose servers run clang without the wrappers */
} cobra_launcher;

/* The launcher that started this process for a step of its own. One that only passes on a user's
 * -E or link does not count. */
cobra_launcher cobra_find_launcher(const cobra_job *job);

#endif
