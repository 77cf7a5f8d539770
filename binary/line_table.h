/* The discriminator of each address, from a DWARF line table of version 2 to 5.
 *
 * libdw cannot do this. Version 0.188 keeps 24 bits of a discriminator, and rejects a table with
 * larger ones, such as ours. It is also too slow: on instrumented SQLite (2.7 MB of code), with the
 * discriminators cut to fit, it takes 26 ms and 18 MB, and this reader 5 ms and 3 MB. The monitor
 * may spend 15 ms in all on a run of 1.5 s. */
#ifndef COBRA_BINARY_LINE_TABLE_H
#define COBRA_BINARY_LINE_TABLE_H

#include "binary/ranges.h"

/* The label of a prologue, and of code that has no line: it belongs with the code around it.
 * Points have even discriminators. */
#define COBRA_GLUE_LABEL 1

/* A stretch of code with one label. It ends where the next starts. */
typedef struct {
    uint32_t offset; /* from the start of its sequence */
    uint32_t label;
} cobra_line_row;

/* One unbroken run of code. */
typedef struct {
    cobra_range range;
    size_t first_row, row_count;
} cobra_line_sequence;

/* A zeroed table is empty. */
typedef struct {
    COBRA_VECTOR(cobra_line_sequence) sequences;
    COBRA_VECTOR(cobra_line_row) rows;
} cobra_line_table;

/* An address among the rows of its sequence. */
typedef struct {
    const cobra_line_row *rows;
    size_t row_count, row;
    bool starts_row;
} cobra_line_place;

/* Fills an empty table from a .debug_line section, passing over the parts that are malformed.
 * False, with the table empty, if memory runs out. */
bool cobra_line_table_read(cobra_line_table *table, const uint8_t *bytes, size_t size);
void cobra_line_table_clear(cobra_line_table *table);

bool cobra_line_table_find(const cobra_line_table *table, uint64_t address,
                           cobra_line_place *place);

#endif
