/* The extension of a function that says which kind of paths it counts. */
#ifndef COBRA_PROFILE_UNITS_UNIT_KINDS_H
#define COBRA_PROFILE_UNITS_UNIT_KINDS_H

#include "profile/units/unit.h"
#include "support/bytes.h"
#include "support/pool.h"

#define COBRA_EXTENSION_KIND 1

/* Writes nothing for an acyclic function. */
void cobra_put_function_kind(cobra_buffer *out, const cobra_function *function);

/* `content` is the extension's bytes. The function has its graph already. */
bool cobra_take_function_kind(cobra_function *function, cobra_cursor content, cobra_pool *pool,
                              cobra_error *error);

#endif
