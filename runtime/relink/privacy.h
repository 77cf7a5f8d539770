#ifndef COBRA_RUNTIME_RELINK_PRIVACY_H
#define COBRA_RUNTIME_RELINK_PRIVACY_H

#include <stdbool.h>

/* Whether `path` is a folder of this user's that no other can enter, or put another in place of.
 * The path must be absolute and free of links. */
bool cobra_is_private_folder(const char *path);

/* Whether it is a plain file of this user's that no other can write. */
bool cobra_is_own_file(const char *path);

#endif
