/* How to get from a frame to its caller's: one row of a file's unwind tables, in the few forms
 * that compilers and signal frames use. */
#ifndef COBRA_BINARY_UNWIND_RULES_H
#define COBRA_BINARY_UNWIND_RULES_H

#include <elfutils/libdw.h>

typedef enum {
    COBRA_BASE_UNKNOWN,
    COBRA_BASE_SAME,      /* the register still holds the value */
    COBRA_BASE_UNDEFINED, /* for a return address: nothing called this */
    COBRA_BASE_SP,
    COBRA_BASE_FP,
    COBRA_BASE_TOP, /* of the frame: the caller's stack pointer */
} cobra_rule_base;

/* A value is a base plus an offset, or the word that is stored there. */
typedef struct {
    int32_t offset;
    uint8_t base;
    bool is_stored;
} cobra_value_rule;

typedef struct {
    cobra_value_rule top, fp, return_address;
    bool is_signal; /* its caller was interrupted, and made no call */
} cobra_frame_rule;

/* All of it is unknown if `tables` is NULL, or does not cover the address. */
cobra_frame_rule cobra_frame_rule_at(Dwarf_CFI *tables, uint64_t address);

#endif
