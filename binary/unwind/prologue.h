/* Where a function's frame pointer lies, from its first instructions. Only x86-64's are read. */
#ifndef COBRA_BINARY_UNWIND_PROLOGUE_H
#define COBRA_BINARY_UNWIND_PROLOGUE_H

#include "support/bytes.h"

enum { COBRA_LONGEST_PROLOGUE = 32 };

/* Gives how far the stack pointer ends up below the frame pointer. False if the code does not start
 * by setting one up. */
bool cobra_prologue_size(cobra_cursor code, uint64_t *size);

#endif
