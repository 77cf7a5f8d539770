/* The source lines along a path. */
#ifndef COBRA_OPT_REPORT_MODEL_LINES_H
#define COBRA_OPT_REPORT_MODEL_LINES_H

#include <stdio.h>

#include "cobra-opt/report/model/variant.h"

typedef struct {
    const cobra_location *own;   /* where the code was written */
    const cobra_location *outer; /* the function's own line: the call, if the code was inlined */
} cobra_line;

/* The line at `index` of a function's `block_lines`. */
cobra_line cobra_line_at(const cobra_function *function, uint32_t index);

/* The last line of a block, which is its branch's. Both members are NULL if it has none. */
cobra_line cobra_last_line(const cobra_function *function, uint32_t block);

typedef struct {
    const cobra_function *function;
    cobra_path path;
    uint32_t step, next, end;
    uint32_t last_number;
} cobra_line_walk;

/* Valid until the variant's next path is decoded. */
cobra_line_walk cobra_walk_lines(const cobra_variant *variant, uint64_t id);

/* Returns false at the end of the path. */
bool cobra_next_line(cobra_line_walk *walk, cobra_line *line);

/* The next of the function's own line numbers, never the same twice in a row. Zero at the end. */
uint32_t cobra_next_line_number(cobra_line_walk *walk);

/* Prints "line 20", and for inlined code "line 20 (in NAME, FILE:4)". */
void cobra_print_line(FILE *out, const cobra_unit *unit, cobra_line line);

/* Prints `before` and then a location of the record's function likewise, if it has a line. */
void cobra_print_location(FILE *out, const cobra_record *record, uint32_t location,
                          const char *before);

/* Prints ", lines 18 20 21", shortened if need be; or the path's id if it has no lines.
 * Lines that were inlined from the same file follow their call, in brackets. */
void cobra_print_path_lines(FILE *out, const cobra_variant *variant, uint64_t id);

#endif
