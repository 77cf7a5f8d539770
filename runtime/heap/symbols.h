/* The dynamic symbols of the images that are loaded. */
#ifndef COBRA_RUNTIME_HEAP_SYMBOLS_H
#define COBRA_RUNTIME_HEAP_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>

/* Whether an image imports one of COBRA_HEAP_GLIBC_ONLY. */
bool cobra_heap_finds_glibc_user(void);

/* Whether one of valgrind's tools that replace malloc is loaded. They replace ours too, but only if
 * they can read the executable's symbols. */
bool cobra_heap_finds_valgrind(void);

/* The last part of the file name of the image that holds `address`, or an empty string. */
const char *cobra_heap_image_name(const void *address);

typedef struct {
    const void *from, *to;
} cobra_heap_redirection;

/* Makes later look-ups of some functions, all of one library, find others. Returns false if the
 * system does not allow it. */
bool cobra_heap_redirect(const cobra_heap_redirection *changes, size_t count);

#endif
