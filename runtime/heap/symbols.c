#include "runtime/heap/symbols.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/core/os.h"
#include "runtime/heap/abi.h"

typedef struct dl_phdr_info image;

typedef struct {
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *hash, *gnu_hash;
} symbol_table;

typedef struct {
    const void *address;
    image found;
} image_search;

static const Elf64_Phdr *segment_at(const image *in, const void *address) {
    for (const Elf64_Phdr *each = in->dlpi_phdr; each < in->dlpi_phdr + in->dlpi_phnum; each++)
        if (each->p_type == PT_LOAD &&
            (uintptr_t)address - in->dlpi_addr - each->p_vaddr < each->p_memsz)
            return each;
    return NULL;
}

static int match_image(image *each, size_t size, void *data) {
    (void)size;
    image_search *search = data;
    if (!segment_at(each, search->address))
        return 0;
    search->found = *each;
    return 1;
}

static image image_at(const void *address) {
    image_search search = {address, {.dlpi_name = ""}};
    dl_iterate_phdr(match_image, &search);
    return search.found;
}

const char *cobra_heap_image_name(const void *address) {
    return basename(image_at(address).dlpi_name);
}

/* The loader has relocated the entry, unless the dynamic section is read-only. */
static void *dynamic_entry(const image *in, Elf64_Sxword tag) {
    for (const Elf64_Phdr *each = in->dlpi_phdr; each < in->dlpi_phdr + in->dlpi_phnum; each++) {
        if (each->p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = (void *)(in->dlpi_addr + each->p_vaddr); entry->d_tag;
             entry++)
            if (entry->d_tag == tag) {
                char *address = (char *)entry->d_un.d_ptr;
                return segment_at(in, address) ? address : address + in->dlpi_addr;
            }
    }
    return NULL;
}

static symbol_table table_of(const image *in) {
    return (symbol_table){dynamic_entry(in, DT_SYMTAB), dynamic_entry(in, DT_STRTAB),
                          dynamic_entry(in, DT_HASH), dynamic_entry(in, DT_GNU_HASH)};
}

/* Only a hash table tells. In GNU's, the last chain ends with the last symbol. */
static size_t symbol_count(const symbol_table *table) {
    if (!table->gnu_hash)
        return table->hash ? table->hash[1] : 0;
    uint32_t bucket_count = table->gnu_hash[0], first_hashed = table->gnu_hash[1], last = 0;
    const uint32_t *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first_hashed)
        return first_hashed;
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return last + 1;
}

static bool is_glibc_only(const char *name) {
    static const char *const names[] = {COBRA_HEAP_GLIBC_ONLY};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (name[0] == names[i][0] && strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static int imports_glibc_only(image *each, size_t size, void *data) {
    (void)size, (void)data;
    symbol_table table = table_of(each);
    /* A library's imports come before its hashed symbols, of which there may be very many. */
    size_t count = table.gnu_hash && *each->dlpi_name ? table.gnu_hash[1] : symbol_count(&table);
    for (size_t i = 1; i < count; i++)
        if (table.symbols[i].st_shndx == SHN_UNDEF &&
            is_glibc_only(table.names + table.symbols[i].st_name))
            return 1;
    return 0;
}

bool cobra_heap_finds_glibc_user(void) {
    return dl_iterate_phdr(imports_glibc_only, NULL);
}

static int is_valgrind_tool(image *each, size_t size, void *data) {
    (void)size, (void)data;
    return strstr(each->dlpi_name, "/vgpreload_") && !strstr(each->dlpi_name, "/vgpreload_core");
}

bool cobra_heap_finds_valgrind(void) {
    return dl_iterate_phdr(is_valgrind_tool, NULL);
}

bool cobra_heap_redirect(const cobra_heap_redirection *changes, size_t count) {
    image library = image_at(changes->from);
    symbol_table table = table_of(&library);
    Elf64_Sym *end = table.symbols + symbol_count(&table);
    const Elf64_Phdr *segment = segment_at(&library, table.symbols);
    if (!segment)
        return false;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uintptr_t start = (uintptr_t)table.symbols & -getauxval(AT_PAGESZ);
    if (COBRA_OS(SYS_mprotect, start, (uintptr_t)end - start, protection | PROT_WRITE) != 0)
        return false;
    for (Elf64_Sym *symbol = table.symbols; symbol < end; symbol++)
        for (size_t i = 0; i < count; i++)
            if (library.dlpi_addr + symbol->st_value == (uintptr_t)changes[i].from &&
                ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
                symbol->st_value = (uintptr_t)changes[i].to - library.dlpi_addr;
    COBRA_OS(SYS_mprotect, start, (uintptr_t)end - start, protection);
    return true;
}
