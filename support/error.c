#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

bool cobra_fail(cobra_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool cobra_blame(cobra_error *error, const char *subject) {
    cobra_error cause = *error;
    return cobra_fail(error, "%s: %s", subject, cause.message);
}
