/* A hash of all that decides an object file and that a compiler cache cannot see: the flags, from
 * wherever they came, clang, the plugin and the profile. */
#ifndef COBRA_OPT_WRAPPER_DIGEST_H
#define COBRA_OPT_WRAPPER_DIGEST_H

#include "cobra-opt/wrapper/flags.h"

/* Clang ignores this option, but ccache and Ninja see that it has changed. */
#define COBRA_DIGEST_OPTION "-fplugin-arg-cobra-digest="

typedef struct {
    char text[33]; /* hexadecimal */
} cobra_digest;

/* Fails if the profile or a file of COBRA's cannot be read. */
bool cobra_digest_settings(cobra_digest *digest, const cobra_settings *settings,
                           cobra_error *error);

#endif
