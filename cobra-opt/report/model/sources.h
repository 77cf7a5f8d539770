/* The text of source files, each read at most once. A zeroed cobra_sources is empty. */
#ifndef COBRA_OPT_REPORT_MODEL_SOURCES_H
#define COBRA_OPT_REPORT_MODEL_SOURCES_H

#include <stdint.h>
#include <stdio.h>

#include "profile/units/unit.h"

typedef struct {
    struct cobra_source *files;
} cobra_sources;

/* A line of a file that `unit` was compiled from, printable and cut to `width`; or NULL if it
 * cannot be had as it was then. The caller frees it. `path` must outlive `sources`. */
char *cobra_source_text(cobra_sources *sources, const cobra_unit *unit, const char *path,
                        uint32_t line, size_t width);

/* The same, cut to a terminal's width. */
char *cobra_source_line(cobra_sources *sources, const cobra_unit *unit, const char *path,
                        uint32_t line);

/* How many lines the file has now; zero if it cannot be read. */
uint32_t cobra_source_length(cobra_sources *sources, const char *path);

/* Says which files' text was asked for in vain, and why. */
void cobra_sources_print_notes(const cobra_sources *sources, FILE *out);

void cobra_sources_clear(cobra_sources *sources);

#endif
