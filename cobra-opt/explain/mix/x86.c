#include "cobra-opt/explain/mix/code.h"

#include <Zydis/Zydis.h>
#include <string.h>

static bool uses_vector_registers(const ZydisDecodedInstruction *in,
                                  const ZydisDecodedOperand *operands) {
    for (int i = 0; i < in->operand_count_visible; i++) {
        ZydisRegisterClass class = operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER
                                       ? ZydisRegisterGetClass(operands[i].reg.value)
                                       : ZYDIS_REGCLASS_INVALID;
        if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
            class == ZYDIS_REGCLASS_ZMM || class == ZYDIS_REGCLASS_MMX)
            return true;
    }
    return false;
}

/* Those of one float have "ss" or "sd" at the end, or before the 2 of a conversion. */
static bool is_scalar(const char *name) {
    const char *end = name + strlen(name) - 2, *bare = name + (*name == 'v');
    return *bare != 'p' &&
           (!strcmp(end, "ss") || !strcmp(end, "sd") || strstr(name, "ss2") || strstr(name, "sd2"));
}

static cobra_mix_kind kind_of_arithmetic(const ZydisDecodedInstruction *in,
                                         const ZydisDecodedOperand *operands) {
    const char *name = ZydisMnemonicGetString(in->mnemonic);
    if (strstr(name, "div") || strstr(name, "sqrt"))
        return COBRA_MIX_DIVIDE;
    if (in->meta.category == ZYDIS_CATEGORY_X87_ALU)
        return COBRA_MIX_FLOAT;
    if (uses_vector_registers(in, operands))
        return is_scalar(name) ? COBRA_MIX_FLOAT : COBRA_MIX_VECTOR;
    return strstr(name, "mul") ? COBRA_MIX_MULTIPLY : COBRA_MIX_INTEGER;
}

static cobra_mix_kind kind_of(const ZydisDecodedInstruction *in,
                              const ZydisDecodedOperand *operands, bool writes) {
    if (in->attributes & ZYDIS_ATTRIB_HAS_LOCK || (in->mnemonic == ZYDIS_MNEMONIC_XCHG && writes))
        return COBRA_MIX_ATOMIC;
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return COBRA_MIX_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return COBRA_MIX_JUMP;
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
        return COBRA_MIX_CALL;
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_STRINGOP:
        return COBRA_MIX_MOVE;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_CET:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM:
        return COBRA_MIX_OTHER;
    default:
        return kind_of_arithmetic(in, operands);
    }
}

static uint16_t register_of(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
               ? ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
               : 0;
}

/* Notes the step of what may be a loop's counter. */
static void find_counter(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands,
                         cobra_instruction *out) {
    bool adds = in->mnemonic == ZYDIS_MNEMONIC_ADD, subtracts = in->mnemonic == ZYDIS_MNEMONIC_SUB;
    if (in->mnemonic == ZYDIS_MNEMONIC_INC || in->mnemonic == ZYDIS_MNEMONIC_DEC)
        out->step = in->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
    else if ((adds || subtracts) && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        out->step = (int32_t)(adds ? operands[1].imm.value.s : -operands[1].imm.value.s);
    if (out->step)
        out->changed = register_of(&operands[0]);
}

unsigned cobra_decode_x86(const uint8_t *bytes, size_t size, uint64_t address,
                          cobra_instruction *out) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    *out = (cobra_instruction){.address = address, .kind = COBRA_MIX_OTHER};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &in, operands)))
        return 1;
    out->is_padding = in.mnemonic == ZYDIS_MNEMONIC_NOP || in.mnemonic == ZYDIS_MNEMONIC_INT3;
    for (int i = 0; i < in.operand_count && !out->is_padding; i++) {
        if (operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operands[i].mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        if (operands[i].visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
            out->base = operands[i].mem.base;
            out->index = operands[i].mem.index;
            out->scale = operands[i].mem.scale;
        }
        out->reads |= (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        out->writes |= (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    }
    out->kind = kind_of(&in, operands, out->writes);
    bool jumps = out->kind == COBRA_MIX_JUMP,
         is_direct = in.operand_count_visible && operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    out->ends_flow =
        jumps || in.meta.category == ZYDIS_CATEGORY_RET || in.mnemonic == ZYDIS_MNEMONIC_UD2;
    out->is_indirect_jump = jumps && !is_direct;
    if ((jumps || out->kind == COBRA_MIX_BRANCH || in.meta.category == ZYDIS_CATEGORY_CALL) &&
        is_direct)
        out->target = address + in.length + operands[0].imm.value.u;
    find_counter(&in, operands, out);
    return in.length;
}
