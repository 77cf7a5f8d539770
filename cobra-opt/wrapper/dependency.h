/* Lists a profile in the dependency files that -MD writes. */
#ifndef COBRA_OPT_WRAPPER_DEPENDENCY_H
#define COBRA_OPT_WRAPPER_DEPENDENCY_H

#include "cobra-opt/wrapper/job.h"
#include "support/error.h"

/* Adds the option for `path`. If Make or Ninja would misread that name, the option names a symbolic
 * link to it, which is made in the working directory. */
bool cobra_add_dependency(cobra_words *command, const char *path, const cobra_job *job,
                          cobra_error *error);

#endif
