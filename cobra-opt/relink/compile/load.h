/* Links a package for one place beside its image, and has the host load it there. So the new code
 * reaches the program's functions and variables as directly as the old. */
#ifndef COBRA_OPT_RELINK_COMPILE_LOAD_H
#define COBRA_OPT_RELINK_COMPILE_LOAD_H

#include "cobra-opt/relink/host/loaded_image.h"

/* The loaded version with this package, or NULL. */
const cobra_version *cobra_find_version(const cobra_loaded_image *loaded, uint64_t package);

/* The same, loading it if need be. */
const cobra_version *cobra_load_version(cobra_loaded_image *loaded, uint64_t package,
                                        cobra_error *error);

/* Whether the host may take another. */
bool cobra_has_room_for_version(const cobra_loaded_image *loaded);

#endif
