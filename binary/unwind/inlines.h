/* The calls that were inlined at an address, from DWARF. Each compile unit, function and inlined
 * call is indexed only once an address falls in it. */
#ifndef COBRA_BINARY_UNWIND_INLINES_H
#define COBRA_BINARY_UNWIND_INLINES_H

#include <elfutils/libdw.h>
#include <stdint.h>

#include "support/vector.h"

/* Bounds the recursion over DWARF's tree, and the names of one address. */
enum { COBRA_MOST_INLINED = 64 };

typedef COBRA_VECTOR(struct cobra_scope_part) cobra_scope_parts;

/* A zeroed index is empty. */
typedef struct {
    Dwarf *dwarf;
    cobra_scope_parts units;
} cobra_inlines;

void cobra_inlines_read(cobra_inlines *inlines, Elf *elf);
void cobra_inlines_clear(cobra_inlines *inlines);

/* Fills `names`, outermost first, and returns how many. They last as long as the index. */
size_t cobra_inlines_find(cobra_inlines *inlines, uint64_t address,
                          const char *names[COBRA_MOST_INLINED]);

#endif
