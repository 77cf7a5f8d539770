/* Keeps ccache from answering with an object of other flags or of an older profile.
 *
 * Before it first stores an object, ccache runs the compiler with -E and hashes the output. There
 * the wrappers put the digest, as the name of a source file. Since no such file exists, ccache
 * cannot note what the output depended on, and so it asks again at every later compilation. */
#ifndef COBRA_OPT_WRAPPER_CCACHE_H
#define COBRA_OPT_WRAPPER_CCACHE_H

#include "cobra-opt/wrapper/flags.h"

/* Whether this process was started by ccache, under any of its names. */
bool cobra_runs_under_ccache(void);

/* Adds the options that put the digest into the preprocessor's output. */
bool cobra_show_ccache_digest(cobra_words *command, const cobra_settings *settings,
                              cobra_error *error);

#endif
