#include "binary/unwind/rules.h"

#include <dwarf.h>
#include <stdlib.h>

/* Registers as DWARF numbers them, and the rule of a function that has just been called. */
#if defined(__x86_64__)
enum { DWARF_FP = 6, DWARF_SP = 7 };
static const cobra_value_rule TOP_AT_ENTRY = {sizeof(uint64_t), COBRA_BASE_SP, false};
#else
enum { DWARF_FP = 29, DWARF_SP = 31 };
static const cobra_value_rule TOP_AT_ENTRY = {0, COBRA_BASE_SP, false};
#endif

static cobra_value_rule from_register(uint64_t number, uint64_t offset) {
    cobra_rule_base base = number == DWARF_SP   ? COBRA_BASE_SP
                           : number == DWARF_FP ? COBRA_BASE_FP
                                                : COBRA_BASE_UNKNOWN;
    return (cobra_value_rule){(int32_t)offset, base, false};
}

/* Unknown if the expression does more than add to a base, and perhaps load from there. */
static cobra_value_rule simplify(const Dwarf_Op *steps, size_t count) {
    cobra_value_rule rule = {0};
    for (const Dwarf_Op *step = steps; step < steps + count; step++) {
        if (rule.is_stored)
            return (cobra_value_rule){0};
        if (step->atom == DW_OP_call_frame_cfa)
            rule = (cobra_value_rule){.base = COBRA_BASE_TOP};
        else if (step->atom == DW_OP_bregx)
            rule = from_register(step->number, step->number2);
        else if (step->atom >= DW_OP_breg0 && step->atom <= DW_OP_breg31)
            rule = from_register(step->atom - DW_OP_breg0, step->number);
        else if (step->atom == DW_OP_plus_uconst)
            rule.offset = (int32_t)((uint64_t)rule.offset + step->number);
        else if (step->atom == DW_OP_deref)
            rule.is_stored = true;
        else
            return (cobra_value_rule){0};
    }
    return rule;
}

static cobra_value_rule register_rule(Dwarf_Frame *frame, int number) {
    Dwarf_Op room[3], *steps;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &steps, &count))
        return (cobra_value_rule){0};
    if (!count)
        return (cobra_value_rule){.base = steps ? COBRA_BASE_UNDEFINED : COBRA_BASE_SAME};
    cobra_value_rule place = simplify(steps, count);
    return place.is_stored ? (cobra_value_rule){0}
                           : (cobra_value_rule){place.offset, place.base, true};
}

/* Only the linker's stubs compute their frame from the instruction pointer. Once a stub is bound,
 * it jumps on before it has pushed anything. */
static cobra_value_rule top_rule(Dwarf_Frame *frame) {
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_frame_cfa(frame, &steps, &count))
        return (cobra_value_rule){0};
    for (size_t i = 0; i < count; i++)
        if (steps[i].atom == DW_OP_ge)
            return TOP_AT_ENTRY;
    return simplify(steps, count);
}

cobra_frame_rule cobra_frame_rule_at(Dwarf_CFI *tables, uint64_t address) {
    cobra_frame_rule rule = {0};
    Dwarf_Frame *frame;
    if (!tables || dwarf_cfi_addrframe(tables, address, &frame))
        return rule;
    rule.return_address =
        register_rule(frame, dwarf_frame_info(frame, NULL, NULL, &rule.is_signal));
    rule.top = top_rule(frame);
    rule.fp = register_rule(frame, DWARF_FP);
    if (rule.fp.base == COBRA_BASE_UNDEFINED)
        rule.fp.base = COBRA_BASE_SAME; /* tables leave out what a function does not touch */
    free(frame);
    return rule;
}
