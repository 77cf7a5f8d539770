/* Writes an output file whole or not at all. */
#ifndef COBRA_SUPPORT_REPLACE_FILE_H
#define COBRA_SUPPORT_REPLACE_FILE_H

#include <stddef.h>

#include "support/error.h"

/* Makes `bytes` the content of `path`, or leaves it as it was and leaves no other file behind.
 * An existing file keeps its permissions, and a link to one stays a link. A device or a pipe is
 * simply written to. The message names `path`. */
bool cobra_replace_file(const char *path, const void *bytes, size_t size, cobra_error *error);

/* For a file of our own that is rewritten often: a reader sees the old content or the new, but the
 * disk is not waited for, and whatever had the name is replaced. */
bool cobra_swap_file(const char *path, const void *bytes, size_t size, cobra_error *error);

#endif
