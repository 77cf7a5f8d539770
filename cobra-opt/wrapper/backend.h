/* The switches of LLVM's code generator that dispatch threading and -fcobra-layout need. The plugin
 * cannot set them, since under LTO it is the linker that generates the code. */
#ifndef COBRA_OPT_WRAPPER_BACKEND_H
#define COBRA_OPT_WRAPPER_BACKEND_H

#include "cobra-opt/wrapper/flags.h"
#include "cobra-opt/wrapper/job.h"

void cobra_add_backend_options(cobra_words *command, const cobra_settings *settings,
                               const cobra_job *job);

#endif
