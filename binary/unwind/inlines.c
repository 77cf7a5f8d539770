#include "binary/unwind/inlines.h"

#include <dwarf.h>

#include "binary/ranges.h"
#include "binary/sections.h"

/* A compile unit, a function or an inlined call. */
typedef struct {
    Dwarf_Die entry;
    const char *name; /* of an inlined call */
    bool is_indexed;
    cobra_scope_parts parts; /* of the scopes right inside it */
} scope;

typedef struct cobra_scope_part {
    cobra_range range;
    scope *whole;
    bool owns_whole;
} part;

/* Linkers move the ranges of discarded functions to the very bottom or top. */
static void add_parts(cobra_scope_parts *parts, Dwarf_Die *entry) {
    part next = {.owns_whole = true};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(entry, at, &base, &next.range.start, &next.range.end)) > 0;) {
        if (next.range.start <= 1 || next.range.start >= next.range.end)
            continue;
        if (next.owns_whole && !(next.whole = calloc(1, sizeof *next.whole)))
            return;
        next.whole->entry = *entry;
        if (!COBRA_PUSH(parts, next) && next.owns_whole)
            free(next.whole);
        if (parts->failed)
            return;
        next.owns_whole = false;
    }
}

static void add_children(cobra_scope_parts *parts, Dwarf_Die *parent, unsigned depth) {
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            add_parts(parts, &child);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_namespace) &&
                 depth < COBRA_MOST_INLINED)
            add_children(parts, &child, depth + 1);
    }
}

static const char *name_of(Dwarf_Die *entry) {
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(entry);
}

static void index_scope(scope *self) {
    self->is_indexed = true;
    if (dwarf_tag(&self->entry) == DW_TAG_inlined_subroutine)
        self->name = name_of(&self->entry);
    add_children(&self->parts, &self->entry, 0);
    COBRA_SORT(&self->parts, cobra_compare_ranges);
}

/* libdw would read every section that has content, and these are the largest. */
static void hide_unused_sections(Elf *elf) {
    static const char *const unused[] = {".debug_line", ".debug_loc", ".debug_loclists",
                                         ".debug_macro", ".debug_macinfo"};
    for (size_t i = 0; i < sizeof unused / sizeof *unused; i++) {
        GElf_Shdr header;
        Elf_Scn *section = cobra_find_section(elf, unused[i], &header);
        header.sh_type = SHT_NOBITS;
        if (section)
            gelf_update_shdr(section, &header);
    }
}

void cobra_inlines_read(cobra_inlines *inlines, Elf *elf) {
    hide_unused_sections(elf);
    inlines->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die entry, split;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL; inlines->dwarf && !dwarf_get_units(inlines->dwarf, unit, &unit,
                                                                   NULL, &kind, &entry, &split);)
        add_parts(&inlines->units, kind == DW_UT_skeleton && split.addr ? &split : &entry);
    COBRA_SORT(&inlines->units, cobra_compare_ranges);
}

static void free_parts(cobra_scope_parts *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        part *next = &parts->items[i];
        if (next->owns_whole) {
            free_parts(&next->whole->parts);
            free(next->whole);
        }
    }
    free(parts->items);
}

void cobra_inlines_clear(cobra_inlines *inlines) {
    free_parts(&inlines->units);
    dwarf_end(inlines->dwarf);
    *inlines = (cobra_inlines){0};
}

size_t cobra_inlines_find(cobra_inlines *inlines, uint64_t address,
                          const char *names[COBRA_MOST_INLINED]) {
    size_t count = 0;
    const part *found = COBRA_FIND_RANGE(&inlines->units, address);
    for (unsigned depth = 0; found && depth < COBRA_MOST_INLINED; depth++) {
        if (!found->whole->is_indexed)
            index_scope(found->whole);
        if (found->whole->name)
            names[count++] = found->whole->name;
        found = COBRA_FIND_RANGE(&found->whole->parts, address);
    }
    return count;
}
