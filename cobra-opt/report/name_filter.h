/* Chooses functions as --function does. */
#ifndef COBRA_OPT_REPORT_NAME_FILTER_H
#define COBRA_OPT_REPORT_NAME_FILTER_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a glob matches the function's name in any of its forms. With no globs, every name does.
 */
bool cobra_name_matches(const char *const *globs, size_t count, const char *linker_name);

#endif
