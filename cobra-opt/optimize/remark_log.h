/* Collects the remarks of an optimised build, for the HTML report. */
#ifndef COBRA_OPT_OPTIMIZE_REMARK_LOG_H
#define COBRA_OPT_OPTIMIZE_REMARK_LOG_H

#include "cobra-opt/optimize/session.h"

/* As cobra_session_build_from, and leaves the remarks beside the profile. */
bool cobra_build_with_remarks(cobra_session *session, const char *command, const char *profile,
                              const cobra_words *flags, cobra_error *error);

#endif
