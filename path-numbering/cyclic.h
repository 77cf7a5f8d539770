/* PAP numbering of whole calls, loops included, with Ball-Larus ids for their acyclic stretches.
 *
 * A register starts at 1, and after each path becomes `register * radix + id`. Before that could
 * overflow, the register is put aside as a breakpoint, and starts again at 1. So a call is a list
 * of words: its breakpoints, then the last register with COBRA_CYCLIC_LAST added. */
#ifndef COBRA_PATH_NUMBERING_CYCLIC_H
#define COBRA_PATH_NUMBERING_CYCLIC_H

#include <stdint.h>

#define COBRA_CYCLIC_LAST (UINT64_C(1) << 63)
#define COBRA_CYCLIC_MOST_IDS 63 /* in one word */

typedef struct {
    uint64_t radix;
    uint64_t most_open; /* a higher register must become a breakpoint before the next path */
} cobra_cyclic_code;

cobra_cyclic_code cobra_cyclic_code_for(uint32_t path_count);

/* Fills `ids` with the paths of one word, oldest first, and returns their number. */
uint32_t cobra_cyclic_decode(const cobra_cyclic_code *code, uint64_t word, uint32_t *ids);

#endif
