/* What --function means. */
#ifndef COBRA_OPT_REPORT_OUTPUT_NAME_MATCH_H
#define COBRA_OPT_REPORT_OUTPUT_NAME_MATCH_H

#include <stdbool.h>
#include <stddef.h>

/* Whether there is no glob, or one matches the name: mangled, demangled, or without parameters. */
bool cobra_name_matches(const char *linker_name, const char *const *globs, size_t glob_count);

#endif
