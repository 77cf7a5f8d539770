#include "binary/unwind/sites.h"

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/symbols.h"
#include "binary/unwind/inlines.h"
#include "support/sparse_hash_table.h"

#define VDSO "[vdso]"

typedef struct {
    uint64_t offset; /* in the file */
    cobra_code_site site;
    UT_hash_handle hh;
    const char *names[];
} known_site;

typedef struct {
    int descriptor; /* or -1 */
    bool is_read;
    Elf *elf;
    Dwarf_CFI *tables;
    cobra_symbols symbols;
    cobra_inlines inlines;
    known_site *sites;
    char name[]; /* of its code that has no symbol */
} module;

static void free_module(void *data) {
    module *self = data;
    COBRA_HASH_RELEASE(self->sites, free);
    cobra_inlines_clear(&self->inlines);
    cobra_symbols_clear(&self->symbols);
    dwarf_cfi_end(self->tables);
    elf_end(self->elf);
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self);
}

/* The user's own files are opened at once, since the next build may replace them. */
static void attach_module(cobra_binary *binary, const char *path) {
    cobra_attachment *attachment = cobra_binary_attachment(binary);
    const char *file = strcmp(path, VDSO) ? basename(path) : "vdso";
    size_t size = strlen(file) + sizeof "[]";
    module *self = attachment->data ? NULL : calloc(1, sizeof *self + size);
    if (!self)
        return;
    snprintf(self->name, size, "[%s]", file);
    self->descriptor = cobra_binary_is_instrumented(binary) ? cobra_binary_reopen(binary) : -1;
    *attachment = (cobra_attachment){self, free_module};
}

/* Every process has the kernel's code that this one has. The copy stays open for good. */
static cobra_binary *open_vdso(size_t size) {
    static char path[sizeof "/proc/self/fd/2147483647"];
    if (!*path) {
        int copy = memfd_create("vdso", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
        if (write(copy, (const void *)getauxval(AT_SYSINFO_EHDR), size) < 0) // NOLINT(perf*)
            return NULL;
    }
    return cobra_binary_open(path, 0);
}

void cobra_sites_add_mapping(cobra_code_map *code, pid_t pid, const cobra_mapping *mapping) {
    if (!mapping->is_code)
        return;
    cobra_binary *binary = !strcmp(mapping->path, VDSO) ? open_vdso(mapping->size)
                           : mapping->inode             ? cobra_open_mapped(pid, mapping)
                                                        : NULL;
    if (binary)
        attach_module(binary, mapping->path);
    cobra_code_map_add(code, mapping, binary);
    cobra_binary_release(binary);
}

/* As in binary.c, the file is read and not mapped. */
static void read_module(module *self, const cobra_binary *binary) {
    self->is_read = true;
    if (self->descriptor < 0)
        self->descriptor = cobra_binary_reopen(binary);
    if (!(self->elf = elf_begin(self->descriptor, ELF_C_READ, NULL)))
        return;
    self->tables = dwarf_getcfi_elf(self->elf);
    cobra_symbols_read(&self->symbols, self->elf);
    if (cobra_binary_is_instrumented(binary))
        cobra_inlines_read(&self->inlines, self->elf);
}

/* Without -fasynchronous-unwind-tables, the rules are among the debug information. */
static cobra_frame_rule rule_at(const module *self, uint64_t address) {
    cobra_frame_rule rule = cobra_frame_rule_at(self->tables, address);
    if (rule.top.base == COBRA_BASE_UNKNOWN && self->inlines.dwarf)
        return cobra_frame_rule_at(dwarf_getcfi(self->inlines.dwarf), address);
    return rule;
}

static known_site *new_site(module *self, uint64_t address) {
    const cobra_symbol *symbol = cobra_symbols_find(&self->symbols, address);
    const char *names[1 + COBRA_MOST_INLINED] = {symbol ? symbol->name : self->name};
    size_t count = 1 + cobra_inlines_find(&self->inlines, address, names + 1);
    known_site *known = malloc(sizeof *known + count * sizeof *names);
    if (!known)
        return NULL;
    memcpy((void *)known->names, (const void *)names, count * sizeof *names);
    known->site = (cobra_code_site){rule_at(self, address),
                                    symbol ? (uint32_t)(address - symbol->range.start) : 0,
                                    (uint32_t)count, known->names};
    return known;
}

const cobra_code_site *cobra_site_at(const cobra_code_map *code, uint64_t address) {
    const cobra_code_range *range = cobra_code_map_find(code, address);
    module *self = range ? cobra_binary_attachment(range->binary)->data : NULL;
    if (!self)
        return NULL;
    uint64_t offset = address - range->start + range->offset, linked;
    known_site *known;
    HASH_FIND(hh, self->sites, &offset, sizeof offset, known);
    if (known)
        return &known->site;
    if (!self->is_read)
        read_module(self, range->binary);
    if (!cobra_binary_address(range->binary, offset, &linked) || !(known = new_site(self, linked)))
        return NULL;
    known->offset = offset;
    HASH_ADD(hh, self->sites, offset, sizeof offset, known);
    if (COBRA_HASH_ADDED(known->hh))
        return &known->site;
    free(known);
    return NULL;
}
