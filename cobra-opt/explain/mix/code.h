/* The machine code of a binary's functions, cut into blocks. Only x86-64 is decoded. */
#ifndef COBRA_OPT_EXPLAIN_MIX_CODE_H
#define COBRA_OPT_EXPLAIN_MIX_CODE_H

#include <stddef.h>
#include <stdint.h>

#include "support/error.h"

/* An instruction is in one of those before the reads, and also in those that apply from there on.
 */
typedef enum {
    COBRA_MIX_INTEGER,
    COBRA_MIX_MULTIPLY,
    COBRA_MIX_DIVIDE,
    COBRA_MIX_FLOAT,
    COBRA_MIX_VECTOR,
    COBRA_MIX_MOVE,
    COBRA_MIX_BRANCH,
    COBRA_MIX_JUMP,
    COBRA_MIX_CALL,
    COBRA_MIX_ATOMIC,
    COBRA_MIX_OTHER,
    COBRA_MIX_READS,
    COBRA_MIX_WRITES,
    COBRA_MIX_KINDS
} cobra_mix_kind;

#define COBRA_NO_BLOCK UINT32_MAX

typedef struct {
    uint64_t offset;               /* in the file */
    uint64_t target;               /* the offset that it jumps to or calls; zero if it names none */
    int32_t step;                  /* the constant that it adds to `changed` */
    uint16_t changed, base, index; /* registers, or zero; the last two make its address */
    uint8_t scale, kind;
    bool reads, writes, ends_flow, is_indirect_jump, is_padding;
} cobra_instruction;

typedef struct {
    uint32_t first, count; /* of its function's instructions */
    uint32_t taken, next;  /* the blocks that it jumps and falls to, or COBRA_NO_BLOCK */
    double executions;     /* for the caller to fill */
} cobra_machine_block;

typedef struct {
    const char *name;
    uint64_t offset, size;
    /* Zero until it is decoded. */
    uint32_t instruction_count, block_count;
    cobra_instruction *instructions;
    cobra_machine_block *blocks;
} cobra_machine_function;

typedef struct {
    struct Elf *elf;
    const uint8_t *bytes;
    size_t count;
    cobra_machine_function *functions; /* those with a symbol, by offset */
} cobra_code;

/* Close it whether or not this succeeds. The message names the file. */
bool cobra_code_open(cobra_code *code, const char *path, cobra_error *error);
void cobra_code_close(cobra_code *code);

/* Decodes the function, unless that has been done. */
void cobra_code_decode(const cobra_code *code, cobra_machine_function *function);

/* The function that holds this offset, decoded; or NULL. */
cobra_machine_function *cobra_code_find(const cobra_code *code, uint64_t offset);

/* The last block that starts at or before `offset`, which must lie in the function. */
uint32_t cobra_block_at(const cobra_machine_function *function, uint64_t offset);

#endif
