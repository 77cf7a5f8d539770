/* The sections of an ELF file. */
#ifndef COBRA_BINARY_SECTIONS_H
#define COBRA_BINARY_SECTIONS_H

#include <gelf.h>

#include "support/bytes.h"

/* The section with this name, if it has content; or NULL. */
Elf_Scn *cobra_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* Its bytes, unpacked; a zeroed cursor if they cannot be read. They last as long as the file and
 * `storage`, an empty buffer that the caller frees. */
cobra_cursor cobra_section_content(Elf_Scn *section, cobra_buffer *storage);

/* The `size` bytes that the linker placed at `address`, or NULL. They last as long as `elf`. */
const uint8_t *cobra_bytes_at(Elf *elf, uint64_t address, uint64_t size);

#endif
