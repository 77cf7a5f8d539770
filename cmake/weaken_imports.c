/* Makes a shared library's references to LLVM weak, in place.
 *
 * A clang of another version lacks some of them, and its loader would refuse the plugin with only a
 * mangled name. With weak ones the plugin loads, and llvm-pass/HostCheck.cpp can say what is wrong.
 * Neither GNU ld nor objcopy can do this to dynamic symbols. */
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

static void weaken(Elf *library, Elf_Scn *section, const GElf_Shdr *header) {
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(library, header->sh_link, symbol.st_name);
        if (symbol.st_shndx == SHN_UNDEF && name && strcasestr(name, "llvm")) {
            symbol.st_info = GELF_ST_INFO(STB_WEAK, GELF_ST_TYPE(symbol.st_info));
            gelf_update_sym(symbols, i, &symbol);
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "name one shared library");
    int file = open(argv[1], O_RDWR);
    if (file < 0)
        err(EXIT_FAILURE, "%s", argv[1]);
    elf_version(EV_CURRENT);
    Elf *library = elf_begin(file, ELF_C_RDWR, NULL);
    elf_flagelf(library, ELF_C_SET, ELF_F_LAYOUT);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(library, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            weaken(library, section, &header);
    if (elf_update(library, ELF_C_WRITE) < 0)
        errx(EXIT_FAILURE, "%s: %s", argv[1], elf_errmsg(-1));
    return elf_end(library);
}
