#include "binary/sections.h"

#include <string.h>
#include <zstd.h>

/* libelf learned this only in version 0.189. */
#define COMPRESSED_BY_ZSTD 2

Elf_Scn *cobra_find_section(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *its =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (its && !strcmp(its, name) && header->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

static cobra_cursor unpack_zstd(Elf_Scn *section, size_t size, cobra_buffer *storage) {
    Elf_Data *packed = elf_rawdata(section, NULL);
    uint8_t *bytes = packed && size < PTRDIFF_MAX ? cobra_buffer_extend(storage, size) : NULL;
    if (!bytes || packed->d_size < sizeof(Elf64_Chdr) ||
        ZSTD_decompress(bytes, size, (const uint8_t *)packed->d_buf + sizeof(Elf64_Chdr),
                        packed->d_size - sizeof(Elf64_Chdr)) != size)
        return (cobra_cursor){0};
    return (cobra_cursor){bytes, bytes + size, false};
}

cobra_cursor cobra_section_content(Elf_Scn *section, cobra_buffer *storage) {
    GElf_Chdr packing;
    if (gelf_getchdr(section, &packing)) {
        if (packing.ch_type == COMPRESSED_BY_ZSTD)
            return unpack_zstd(section, packing.ch_size, storage);
        if (elf_compress(section, 0, 0) < 0)
            return (cobra_cursor){0};
    }
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return (cobra_cursor){0};
    return (cobra_cursor){data->d_buf, (const uint8_t *)data->d_buf + data->d_size, false};
}

const uint8_t *cobra_bytes_at(Elf *elf, uint64_t address, uint64_t size) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_type == SHT_NOBITS)
            continue;
        uint64_t offset = address - header.sh_addr;
        Elf_Data *data = offset < header.sh_size ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf && size <= data->d_size - offset)
            return (const uint8_t *)data->d_buf + offset;
    }
    return NULL;
}
