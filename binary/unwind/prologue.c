#include "binary/unwind/unwind.h"

#include <string.h>

#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define SET_UP_FRAME "\x55\x48\x89\xe5" /* push %rbp; mov %rsp, %rbp */
#define HIGH_REGISTER "\x41"
#define SUBTRACT_BYTE "\x48\x83\xec" /* from %rsp */
#define SUBTRACT_WORD "\x48\x81\xec"
enum { PUSH = 0x50, REGISTER_BITS = 7 };

static bool take(cobra_cursor *code, const char *instruction) {
    size_t size = strlen(instruction);
    return cobra_cursor_left(code) >= size && !memcmp(code->next, instruction, size) &&
           cobra_take_bytes(code, size);
}

static bool take_push(cobra_cursor *code) {
    cobra_cursor ahead = *code;
    take(&ahead, HIGH_REGISTER);
    if ((cobra_take_fixed(&ahead, 1) & ~(uint64_t)REGISTER_BITS) != PUSH)
        return false;
    *code = ahead;
    return true;
}

bool cobra_prologue_size(cobra_cursor code, uint64_t *size) {
    take(&code, END_BRANCH);
    if (!take(&code, SET_UP_FRAME))
        return false;
    for (*size = 0; take_push(&code);)
        *size += sizeof(uint64_t);
    if (take(&code, SUBTRACT_BYTE))
        *size += cobra_take_fixed(&code, sizeof(uint8_t));
    else if (take(&code, SUBTRACT_WORD))
        *size += cobra_take_fixed(&code, sizeof(uint32_t));
    return !code.failed;
}
