/* The one error convention: a function that can fail returns false or NULL and fills an error. */
#ifndef COBRA_SUPPORT_ERROR_H
#define COBRA_SUPPORT_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[1024];
} cobra_error;

/* Sets the message, as printf would. Always returns false, so that callers can return it. */
bool cobra_fail(cobra_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts `subject` and a colon before the message. Always returns false. */
bool cobra_blame(cobra_error *error, const char *subject);

/* Inline, so that a static analyser sees that it returns false. */
static inline bool cobra_out_of_memory(cobra_error *error) {
    cobra_fail(error, "out of memory");
    return false;
}

#endif
