#include "cobra-opt/wrapper/heap_obstacles.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#include "binary/binary.h"
#include "binary/sections.h"
#include "runtime/heap/abi.h"

#define QUOTED(name) #name,

static const char *const essentials[] = {COBRA_HEAP_ESSENTIALS(QUOTED)};
static const char *const glibc_only[] = {COBRA_HEAP_GLIBC_ONLY};

/* All zero if there is none. */
static GElf_Sym dynamic_symbol(Elf *elf, const char *name) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(cobra_find_section(elf, ".dynsym", &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *each = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (each && strcmp(each, name) == 0)
            return symbol;
    }
    return (GElf_Sym){0};
}

static bool check_imports(Elf *elf, const char *user, cobra_error *error) {
    for (size_t i = 0; i < ARRAY_SIZE(glibc_only); i++) {
        GElf_Sym symbol = dynamic_symbol(elf, glibc_only[i]);
        if (symbol.st_name && symbol.st_shndx == SHN_UNDEF)
            return cobra_fail(error, "%s uses %s, which works only with glibc's own heap", user,
                              glibc_only[i]);
    }
    return true;
}

/* The heap's definitions are weak. */
static bool check_exports(Elf *elf, cobra_error *error) {
    for (size_t i = 0; i < ARRAY_SIZE(essentials); i++) {
        GElf_Sym symbol = dynamic_symbol(elf, essentials[i]);
        if (symbol.st_shndx == SHN_UNDEF)
            return cobra_fail(error, "the link hides %s from libraries; export the malloc family",
                              essentials[i]);
        if (GELF_ST_BIND(symbol.st_info) != STB_WEAK)
            return cobra_fail(error, "the program defines %s", essentials[i]);
    }
    return true;
}

static void add_folder_of(cobra_words *folders, const char *path) {
    cobra_words_format(folders, "%.*s.", (int)(lbasename(path) - path), path);
}

static cobra_words library_folders(const cobra_job *job) {
    cobra_words folders = {0};
    for (char **word = job->rest.items; *word; word++)
        if (cobra_starts_with(*word, "-L"))
            cobra_words_add(&folders, (*word)[2] ? *word + 2 : word[1]);
        else if (**word != '-' && strstr(*word, ".so"))
            add_folder_of(&folders, *word);
    Dl_info libc;
    if (dladdr(gnu_get_libc_version(), &libc))
        add_folder_of(&folders, libc.dli_fname);
    cobra_words_add(&folders, "/usr/local/lib");
    return folders;
}

static bool check_library(const char *name, const cobra_words *folders, cobra_error *error) {
    cobra_binary *library = NULL;
    for (size_t i = 0; !library && i < folders->count; i++) {
        char *path = concat(folders->items[i], "/", lbasename(name), NULL);
        library = cobra_binary_open(path, 0, error);
        free(path);
    }
    Elf *elf = library ? cobra_binary_elf(library) : NULL;
    bool ok = dynamic_symbol(elf, "malloc").st_shndx == SHN_UNDEF
                  ? check_imports(elf, name, error)
                  : cobra_fail(error, "the program links another allocator, %s", name);
    cobra_binary_release(library);
    return ok;
}

static bool check_libraries(Elf *elf, const cobra_job *job, cobra_error *error) {
    cobra_words folders = library_folders(job);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(cobra_find_section(elf, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    bool ok = true;
    for (int i = 0; ok && gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        ok = !name || strcmp(name, LIBC_SO) == 0 || check_library(name, &folders, error);
    }
    cobra_words_free(&folders);
    return ok;
}

bool cobra_check_heap_obstacles(const cobra_job *job, cobra_error *error) {
    cobra_binary *program = cobra_binary_open(job->output, 0, error);
    Elf *elf = program ? cobra_binary_elf(program) : NULL;
    bool ok = !elf || (check_exports(elf, error) && check_imports(elf, "the program", error) &&
                       check_libraries(elf, job, error));
    cobra_binary_release(program);
    return ok;
}
