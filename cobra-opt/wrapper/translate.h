/* Turns the settings of the -fcobra-* flags into arguments for clang. */
#ifndef COBRA_OPT_WRAPPER_TRANSLATE_H
#define COBRA_OPT_WRAPPER_TRANSLATE_H

#include "cobra-opt/wrapper/flags.h"
#include "cobra-opt/wrapper/job.h"

/* Adds the job's words to `command`, amid what the settings call for. With the mode off, that is
 * what a program needs to call cobra.h. Fails if the profile or a file of COBRA's is missing. */
bool cobra_translate(cobra_words *command, const cobra_settings *settings, const cobra_job *job,
                     cobra_error *error);

#endif
