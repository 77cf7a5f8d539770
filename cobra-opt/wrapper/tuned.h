/* Turns the choices that a profile records into flags. The user's own flags win. */
#ifndef COBRA_OPT_WRAPPER_TUNED_H
#define COBRA_OPT_WRAPPER_TUNED_H

#include "cobra-opt/wrapper/flags.h"
#include "cobra-opt/wrapper/job.h"
#include "profile/choices.h"

/* The flag that stands for one choice, or NULL if this version does not know it. */
const char *cobra_choice_flag(cobra_choices choice);

/* Adds the -fcobra-* flags of these choices. */
void cobra_add_chosen_flags(cobra_words *flags, cobra_choices choices);

/* Whether the compiler makes fat objects, and has its own lld beside it. */
bool cobra_can_add_thin_lto(void);

/* Whether the profile asks for ThinLTO, the job has no word of its own on LTO or the linker, and
 * all its functions can still be interposed. */
bool cobra_takes_thin_lto(const cobra_settings *settings, const cobra_job *job);

/* Adds clang's options for that, if so. */
void cobra_add_thin_lto(cobra_words *command, const cobra_settings *settings, const cobra_job *job);

#endif
