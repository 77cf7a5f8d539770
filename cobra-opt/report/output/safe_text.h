/* Names and source lines may hold any bytes. These make text of them. The caller frees it. */
#ifndef COBRA_OPT_REPORT_OUTPUT_SAFE_TEXT_H
#define COBRA_OPT_REPORT_OUTPUT_SAFE_TEXT_H

#include <stddef.h>

/* Valid UTF-8, with U+FFFD for each byte that is not part of a character. */
char *cobra_valid_text(const char *bytes);

/* The same, and harmless on a terminal: tabs become spaces and control characters U+FFFD.
 * Past `width` characters it ends in "...". */
char *cobra_printable_text(const char *bytes, size_t size, size_t width);

/* A function's name as its author wrote it. */
char *cobra_demangle(const char *linker_name);

/* The same, without its parameters and return type. */
char *cobra_demangle_bare(const char *linker_name);

#endif
