/* An instrumented executable or shared library. It is held open, so it may be deleted or replaced
 * meanwhile, and its line table is read only once a sample needs it. */
#ifndef COBRA_BINARY_BINARY_H
#define COBRA_BINARY_BINARY_H

#include "binary/line_table.h"
#include "perf/record.h"

typedef struct cobra_binary cobra_binary;

/* Opens the ELF file at `path`, which must have the number `inode`, unless that is zero. A file
 * that is open already is shared. NULL if it is not such a file, or cannot be read. */
cobra_binary *cobra_binary_open(const char *path, uint64_t inode);

/* Takes and drops a reference. Both accept NULL. */
cobra_binary *cobra_binary_retain(cobra_binary *binary);
void cobra_binary_release(cobra_binary *binary);

bool cobra_binary_has_inode(const cobra_binary *binary, uint64_t inode);
bool cobra_binary_is_instrumented(const cobra_binary *binary);
bool cobra_binary_has_lines(const cobra_binary *binary);
bool cobra_binary_wants_contexts(const cobra_binary *binary);
cobra_build_id cobra_binary_build_id(const cobra_binary *binary);

/* What another part of the monitor keeps with a file. It is released with it. */
typedef struct {
    void *data;
    void (*release)(void *data);
} cobra_attachment;

cobra_attachment *cobra_binary_attachment(cobra_binary *binary);

/* A new descriptor of the file, or -1 if it is no longer where it was. */
int cobra_binary_reopen(const cobra_binary *binary);

/* The address that the linker gave to this offset in the file. False if it is not loaded. */
bool cobra_binary_address(const cobra_binary *binary, uint64_t offset, uint64_t *address);

/* Finds the code at this offset in the file. False if it has no line. */
bool cobra_binary_find(cobra_binary *binary, uint64_t offset, cobra_line_place *place);

#endif
