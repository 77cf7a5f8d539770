/* The units that were linked into a binary. */
#ifndef COBRA_OPT_IMPORT_LINKED_UNITS_H
#define COBRA_OPT_IMPORT_LINKED_UNITS_H

#include "support/bytes.h"
#include "support/error.h"

/* Fills an empty buffer with the checksum of each, as a uint64_t. The caller frees it. */
bool cobra_list_linked_units(const char *path, cobra_buffer *checksums, cobra_error *error);

#endif
