/* Each unit's descriptor points to its description. In position-independent code that pointer may
 * be left to a relocation. */
#include "cobra-opt/import/linked_units.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "binary/sections.h"
#include "runtime/core/abi.h"

static void apply_relocations(Elf *elf, uint64_t descriptors, uint64_t *pointers, size_t count) {
    GElf_Shdr header;
    GElf_Rela relocation;
    Elf_Data *data = elf_getdata(cobra_find_section(elf, ".rela.dyn", &header), NULL);
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        uint64_t within = relocation.r_offset - descriptors;
        if (within % sizeof(cobra_unit_descriptor) ==
                offsetof(cobra_unit_descriptor, description) &&
            within / sizeof(cobra_unit_descriptor) < count)
            pointers[within / sizeof(cobra_unit_descriptor)] = (uint64_t)relocation.r_addend;
    }
}

static bool add_unit(const uint8_t *description, const cobra_records *records,
                     cobra_point_index *points, cobra_linked_units *units, cobra_error *error) {
    cobra_unit_header header;
    if (!description)
        return cobra_fail(error, "its list of units is damaged; build it again");
    memcpy(&header, description, sizeof header);
    const cobra_record *first = cobra_records_at_point(records, header.checksum, 0);
    if (!first)
        return true;
    units->known++;
    units->is_sampled |= first->is_estimate;
    return cobra_point_index_add(points, first->unit, header.checksum) ||
           cobra_out_of_memory(error);
}

bool cobra_find_linked_units(cobra_binary *binary, const cobra_records *records,
                             cobra_point_index *points, cobra_linked_units *units,
                             cobra_error *error) {
    Elf *elf = cobra_binary_elf(binary);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(cobra_find_section(elf, COBRA_UNIT_SECTION_NAME, &header), NULL);
    if (!data || !data->d_buf || data->d_size % sizeof(cobra_unit_descriptor))
        return cobra_fail(error, "its list of units cannot be read; build it again");
    *units = (cobra_linked_units){.count = data->d_size / sizeof(cobra_unit_descriptor)};
    uint64_t *pointers = xcalloc(units->count, sizeof *pointers);
    for (size_t i = 0; i < units->count; i++)
        pointers[i] = (uintptr_t)((const cobra_unit_descriptor *)data->d_buf)[i].description;
    apply_relocations(elf, header.sh_addr, pointers, units->count);
    bool ok = true;
    for (size_t i = 0; ok && i < units->count; i++)
        ok = add_unit(cobra_bytes_at(elf, pointers[i], sizeof(cobra_unit_header)), records, points,
                      units, error);
    free(pointers);
    return ok;
}
