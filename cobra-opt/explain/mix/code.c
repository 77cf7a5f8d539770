#include "cobra-opt/explain/mix/code.h"

#include <fcntl.h>
#include <gelf.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "binary/sections.h"
#include "cobra-opt/explain/mix/x86.h"
#include "support/input_file.h"
#include "support/sort.h"

static int by_offset(const void *left, const void *right) {
    const cobra_machine_function *a = left, *b = right;
    return a->offset != b->offset ? COBRA_COMPARE(a->offset, b->offset)
                                  : COBRA_COMPARE(a->name, b->name);
}

static bool place_function(const cobra_code *code, const GElf_Sym *symbol, size_t file_size,
                           cobra_machine_function *function) {
    GElf_Shdr section;
    if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size || !function->name ||
        !gelf_getshdr(elf_getscn(code->elf, symbol->st_shndx), &section) ||
        section.sh_type != SHT_PROGBITS)
        return false;
    function->offset = symbol->st_value - section.sh_addr + section.sh_offset;
    function->size = symbol->st_size;
    return function->offset < file_size && function->size <= file_size - function->offset;
}

/* Of aliases, and of symbols that overlap, the first is kept. */
static void list_functions(cobra_code *code, size_t file_size) {
    GElf_Shdr header;
    Elf_Scn *table = cobra_find_section(code->elf, ".symtab", &header);
    Elf_Data *symbols =
        elf_getdata(table ? table : cobra_find_section(code->elf, ".dynsym", &header), NULL);
    size_t all = symbols ? symbols->d_size / sizeof(Elf64_Sym) : 0, found = 0;
    cobra_machine_function *functions = code->functions = xcalloc(all, sizeof *functions);
    GElf_Sym symbol;
    for (size_t i = 0; i < all && gelf_getsym(symbols, (int)i, &symbol); i++) {
        functions[found].name = elf_strptr(code->elf, header.sh_link, symbol.st_name);
        found += place_function(code, &symbol, file_size, &functions[found]);
    }
    qsort(functions, found, sizeof *functions, by_offset);
    for (size_t i = 0, end = 0; i < found; i++) {
        if (functions[i].offset < end)
            continue;
        end = functions[i].offset + functions[i].size;
        functions[code->count++] = functions[i];
    }
}

bool cobra_code_open(cobra_code *code, const char *path, cobra_error *error) {
    *code = (cobra_code){0};
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, path, 0, error))
        return cobra_blame(error, path);
    elf_version(EV_CURRENT);
    code->elf = elf_begin(file.descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    size_t size = 0;
    if (elf_kind(code->elf) == ELF_K_ELF && gelf_getehdr(code->elf, &header))
        code->bytes = (const uint8_t *)elf_rawfile(code->elf, &size);
    elf_cntl(code->elf, ELF_C_FDDONE);
    cobra_input_close(&file);
    if (!code->bytes)
        return cobra_fail(error, "%s: it is not a program or a library", path);
    if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return cobra_fail(error, "%s: instruction mixes are known only for x86-64", path);
    list_functions(code, size);
    return code->count || cobra_fail(error, "%s: it has no symbols; do not strip it", path);
}

void cobra_code_close(cobra_code *code) {
    for (size_t i = 0; i < code->count; i++) {
        free(code->functions[i].instructions);
        free(code->functions[i].blocks);
    }
    free(code->functions);
    elf_end(code->elf);
    *code = (cobra_code){0};
}

uint32_t cobra_block_at(const cobra_machine_function *function, uint64_t offset) {
    uint32_t low = 0, high = function->block_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(function->instructions[function->blocks[middle].first].offset <= offset ? &low : &high) =
            middle;
    }
    return low;
}

static bool holds(const cobra_machine_function *function, uint64_t offset) {
    return offset - function->offset < function->size;
}

static bool is_transfer(const cobra_instruction *instruction) {
    return instruction->ends_flow || instruction->kind == COBRA_MIX_BRANCH;
}

/* A table's targets are not known. Most follow a jump, or the padding after one. */
static void cut_blocks(cobra_machine_function *f) {
    bool *is_target = xcalloc(f->size, sizeof *is_target), starts = true, is_in_gap = false;
    for (uint32_t i = 0; i < f->instruction_count; i++)
        if (is_transfer(&f->instructions[i]) && holds(f, f->instructions[i].target))
            is_target[f->instructions[i].target - f->offset] = true;
    f->blocks = xcalloc(f->instruction_count, sizeof *f->blocks);
    for (uint32_t i = 0; i < f->instruction_count; i++) {
        const cobra_instruction *at = &f->instructions[i];
        if (starts || is_target[at->offset - f->offset] || (is_in_gap && !at->is_padding))
            f->blocks[f->block_count++].first = i;
        f->blocks[f->block_count - 1].count++;
        starts = is_transfer(at);
        is_in_gap = at->ends_flow || (is_in_gap && at->is_padding);
        f->instructions[i].ends_flow = is_in_gap;
    }
    free(is_target);
}

void cobra_code_decode(const cobra_code *code, cobra_machine_function *f) {
    if (f->instructions)
        return;
    f->instructions = xcalloc(f->size, sizeof *f->instructions);
    for (uint64_t at = f->offset, end = at + f->size; at < end;)
        at += cobra_decode_x86(code->bytes, at, end, &f->instructions[f->instruction_count++]);
    f->instructions = xrealloc(f->instructions, f->instruction_count * sizeof *f->instructions);
    cut_blocks(f);
    for (uint32_t i = 0; i < f->block_count; i++) {
        cobra_machine_block *block = &f->blocks[i];
        const cobra_instruction *last = &f->instructions[block->first + block->count - 1];
        block->taken = is_transfer(last) && holds(f, last->target) ? cobra_block_at(f, last->target)
                                                                   : COBRA_NO_BLOCK;
        block->next = last->ends_flow || i + 1 == f->block_count ? COBRA_NO_BLOCK : i + 1;
    }
}

static int compare_to_function(const void *key, const void *item) {
    uint64_t offset = *(const uint64_t *)key;
    const cobra_machine_function *function = item;
    return holds(function, offset) ? 0 : COBRA_COMPARE(offset, function->offset);
}

cobra_machine_function *cobra_code_find(const cobra_code *code, uint64_t offset) {
    cobra_machine_function *found = code->count ? bsearch(&offset, code->functions, code->count,
                                                          sizeof *found, compare_to_function)
                                                : NULL;
    if (found)
        cobra_code_decode(code, found);
    return found;
}
