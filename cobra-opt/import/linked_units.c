/* Each unit's descriptor points to its description. In position-independent code that pointer may
 * be left to a relocation. */
#include "cobra-opt/import/linked_units.h"

#include <fcntl.h>
#include <string.h>

#include "binary/sections.h"
#include "runtime/core/abi.h"
#include "support/input_file.h"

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

static bool read_at_address(Elf *elf, const cobra_input_file *file, uint64_t address,
                            uint64_t *value, cobra_error *error) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return cobra_input_read(file, address - segment.p_vaddr + segment.p_offset, value,
                                    sizeof *value, error);
    return cobra_fail(error, "its list of units is damaged; build it again");
}

static bool list_units(Elf *elf, const cobra_input_file *file, cobra_buffer *checksums,
                       cobra_error *error) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(cobra_find_section(elf, COBRA_UNIT_SECTION_NAME, &header), NULL);
    if (!data || !data->d_buf || data->d_size % sizeof(cobra_unit_descriptor))
        return cobra_fail(error, "its list of units cannot be read; build it again");
    size_t count = data->d_size / sizeof(cobra_unit_descriptor);
    uint64_t *slots = cobra_buffer_extend(checksums, count * sizeof *slots);
    if (!slots)
        return cobra_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        memcpy(&slots[i], &((const cobra_unit_descriptor *)data->d_buf)[i].description,
               sizeof *slots);
    apply_relocations(elf, header.sh_addr, slots, count);
    for (size_t i = 0; i < count; i++)
        if (!read_at_address(elf, file, slots[i] + offsetof(cobra_unit_header, checksum), &slots[i],
                             error))
            return false;
    return true;
}

bool cobra_list_linked_units(const char *path, cobra_buffer *checksums, cobra_error *error) {
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, path, 0, error))
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file.descriptor, ELF_C_READ, NULL);
    bool ok = list_units(elf, &file, checksums, error);
    elf_end(elf);
    cobra_input_close(&file);
    return ok;
}
