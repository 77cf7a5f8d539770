/* The text of source files, each read at most once. A zeroed cobra_sources is empty. */
#ifndef COBRA_OPT_REPORT_SOURCES_H
#define COBRA_OPT_REPORT_SOURCES_H

#include <stdint.h>
#include <stdio.h>

typedef struct {
    struct cobra_source *files;
} cobra_sources;

/* The line, printable and cut to a screen's width, or NULL if it cannot be had. The caller frees
 * it. `path` must outlive `sources`. */
char *cobra_source_line(cobra_sources *sources, const char *path, uint32_t line);

/* Says which files' text was asked for in vain, and why. */
void cobra_sources_print_notes(const cobra_sources *sources, FILE *out);

void cobra_sources_clear(cobra_sources *sources);

#endif
