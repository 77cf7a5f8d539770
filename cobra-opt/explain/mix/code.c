#include "cobra-opt/explain/mix/code.h"

#include <gelf.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "binary/symbols.h"

/* Of symbols that overlap, the first is kept. */
bool cobra_code_read(cobra_code *code, cobra_error *error) {
    Elf *elf = cobra_binary_elf(code->binary);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return cobra_fail(error, "it is not x86-64 code, and only that can be decoded");
    cobra_symbols symbols = {0};
    cobra_symbols_read(&symbols, elf);
    for (size_t i = 0, end = 0; i < symbols.count; i++) {
        cobra_range range = symbols.items[i].range;
        const uint8_t *bytes = cobra_bytes_at(elf, range.start, range.end - range.start);
        if (bytes && range.start >= end) {
            COBRA_PUSH_OR_EXIT(&code->functions, {range, symbols.items[i].name, .bytes = bytes});
            end = range.end;
        }
    }
    cobra_symbols_clear(&symbols);
    return code->functions.count || cobra_fail(error, "it has no symbols; do not strip it");
}

void cobra_code_close(cobra_code *code) {
    for (size_t i = 0; i < code->functions.count; i++) {
        free(code->functions.items[i].instructions);
        free(code->functions.items[i].blocks);
    }
    free(code->functions.items);
    cobra_binary_release(code->binary);
    *code = (cobra_code){0};
}

uint32_t cobra_block_at(const cobra_machine_function *function, uint64_t address) {
    return COBRA_LAST_WHERE(i, function->block_count,
                            function->instructions[function->blocks[i].first].address <= address);
}

static bool is_transfer(const cobra_instruction *instruction) {
    return instruction->ends_flow || instruction->kind == COBRA_MIX_BRANCH;
}

/* A table's targets are not known. Most follow a jump, or the padding after one. */
static void cut_blocks(cobra_machine_function *f) {
    bool *is_target = xcalloc(f->range.end - f->range.start, sizeof *is_target);
    bool starts = true, is_in_gap = false;
    for (uint32_t i = 0; i < f->instruction_count; i++)
        if (is_transfer(&f->instructions[i]) &&
            cobra_range_holds(f->range, f->instructions[i].target))
            is_target[f->instructions[i].target - f->range.start] = true;
    f->blocks = xcalloc(f->instruction_count, sizeof *f->blocks);
    for (uint32_t i = 0; i < f->instruction_count; i++) {
        const cobra_instruction *at = &f->instructions[i];
        if (starts || is_target[at->address - f->range.start] || (is_in_gap && !at->is_padding))
            f->blocks[f->block_count++].first = i;
        f->blocks[f->block_count - 1].count++;
        starts = is_transfer(at);
        is_in_gap = at->ends_flow || (is_in_gap && at->is_padding);
        f->instructions[i].ends_flow = is_in_gap;
    }
    free(is_target);
}

void cobra_code_decode(cobra_machine_function *f) {
    if (f->instructions)
        return;
    size_t size = f->range.end - f->range.start;
    f->instructions = xcalloc(size, sizeof *f->instructions);
    for (size_t at = 0; at < size;)
        at += cobra_decode_x86(f->bytes + at, size - at, f->range.start + at,
                               &f->instructions[f->instruction_count++]);
    f->instructions = xrealloc(f->instructions, f->instruction_count * sizeof *f->instructions);
    cut_blocks(f);
    for (uint32_t i = 0; i < f->block_count; i++) {
        cobra_machine_block *block = &f->blocks[i];
        const cobra_instruction *last = &f->instructions[block->first + block->count - 1];
        block->taken = is_transfer(last) && cobra_range_holds(f->range, last->target)
                           ? cobra_block_at(f, last->target)
                           : COBRA_NO_BLOCK;
        block->next = last->ends_flow || i + 1 == f->block_count ? COBRA_NO_BLOCK : i + 1;
    }
}

cobra_machine_function *cobra_code_find(const cobra_code *code, uint64_t address) {
    cobra_machine_function *found = COBRA_FIND_RANGE(&code->functions, address);
    if (found)
        cobra_code_decode(found);
    return found;
}
