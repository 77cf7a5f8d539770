/* The sections of an ELF file. */
#ifndef COBRA_SAMPLING_SECTIONS_H
#define COBRA_SAMPLING_SECTIONS_H

#include <gelf.h>

#include "profile/bytes.h"
#include "runtime/core/abi.h"

#define COBRA_QUOTE_(name) #name
#define COBRA_QUOTE(name) COBRA_QUOTE_(name)
#define COBRA_UNIT_SECTION_NAME COBRA_QUOTE(COBRA_UNIT_SECTION)

/* The section with this name, if it has content; or NULL. */
Elf_Scn *cobra_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* Its bytes, unpacked; a zeroed cursor if they cannot be read. They last as long as the file and
 * `storage`, an empty buffer that the caller frees. */
cobra_cursor cobra_section_content(Elf_Scn *section, cobra_buffer *storage);

#endif
