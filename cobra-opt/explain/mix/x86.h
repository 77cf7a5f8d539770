/* Sorts the instructions of x86-64 into the kinds of a mix. */
#ifndef COBRA_OPT_EXPLAIN_MIX_X86_H
#define COBRA_OPT_EXPLAIN_MIX_X86_H

#include "cobra-opt/explain/mix/code.h"

/* Decodes the instruction at `offset` of a file's bytes, and returns its length. A byte that starts
 * none counts as one of no known kind. */
unsigned cobra_decode_x86(const uint8_t *bytes, uint64_t offset, uint64_t end,
                          cobra_instruction *out);

#endif
