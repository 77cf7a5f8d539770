/* Writes a page or an export whole or not at all. The path "-" is standard output. */
#ifndef COBRA_OPT_REPORT_OUTPUT_OUTPUT_H
#define COBRA_OPT_REPORT_OUTPUT_OUTPUT_H

#include <stdio.h>

#include "support/error.h"

typedef bool cobra_output_writer(FILE *out, const void *subject, cobra_error *error);

bool cobra_is_profile_file(const char *path);

/* Refuses to replace a profile, which a slip in the order of arguments would otherwise do. */
bool cobra_write_output(const char *path, cobra_output_writer *writer, const void *subject,
                        cobra_error *error);

#endif
