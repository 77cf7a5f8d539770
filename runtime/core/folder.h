#ifndef COBRA_RUNTIME_CORE_FOLDER_H
#define COBRA_RUNTIME_CORE_FOLDER_H

#include "runtime/core/process.h"

/* Opens the profile folder, and makes it if need be. %h and %p are expanded, and a relative name
 * starts where the process did. Returns a descriptor or a negated error number. */
int cobra_folder_open(cobra_process *process, const char *pattern);

#endif
