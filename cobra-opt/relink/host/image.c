#include "cobra-opt/relink/host/image.h"

#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/live_thread.h"
#include <xxhash.h>
#include <zstd.h>

#include "support/replace_file.h"
#include "support/sort.h"

#define LANDING_PAD "\xf3\x0f\x1e\xfa" /* endbr64 */
enum { LANDING_PAD_SIZE = 4, LINE_SIZE = 64 };

/* The bytes of the file that are loaded at `address`, or NULL. */
static const uint8_t *bytes_at(const cobra_relink_image *image, uint64_t address, uint64_t size) {
    size_t count = 0, file_size = 0;
    const uint8_t *file = (uint8_t *)elf_rawfile(image->elf, &file_size);
    const Elf64_Phdr *segments = elf64_getphdr(image->elf);
    elf_getphdrnum(image->elf, &count);
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        uint64_t offset = address - image->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset <= segment->p_filesz &&
            size <= segment->p_filesz - offset && segment->p_offset <= file_size &&
            segment->p_filesz <= file_size - segment->p_offset)
            return file + segment->p_offset + offset;
    }
    return NULL;
}

static bool find_extent(cobra_relink_image *image) {
    size_t count = 0;
    const Elf64_Phdr *segments = elf64_getphdr(image->elf);
    if (!segments || elf_getphdrnum(image->elf, &count))
        return false;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type == PT_LOAD && !image->end)
            image->bias = image->start - (segment->p_vaddr - segment->p_offset);
        if (segment->p_type == PT_LOAD)
            image->end = image->bias + segment->p_vaddr + segment->p_memsz;
    }
    return image->end;
}

/* Closes `file`. An overlay may put its layer's number in the upper half of an inode's. */
static Elf *read_if_same(int file, uint64_t inode) {
    struct stat status;
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = !fstat(file, &status) && (uint32_t)status.st_ino == (uint32_t)inode
                   ? elf_begin(file, ELF_C_READ_MMAP, NULL)
                   : NULL;
    if (elf)
        elf_cntl(elf, ELF_C_FDREAD);
    close(file);
    return elf;
}

/* Only the very file that is mapped will do. A deleted executable is left under /proc. */
static bool open_file(cobra_relink_image *image, const cobra_host *host, cobra_error *error) {
    cobra_host_maps maps = {0};
    for (cobra_host_mapping next; !image->path && cobra_host_next_mapping(host, &maps, &next);) {
        if (next.start != image->start)
            continue;
        image->path = xstrdup(next.path);
        image->elf = read_if_same(open(next.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), next.inode);
        if (!image->elf)
            image->elf =
                read_if_same(cobra_proc_open_entry(host->proc, "exe", O_RDONLY), next.inode);
    }
    cobra_host_maps_close(&maps);
    return (image->elf && find_extent(image)) ||
           cobra_fail(error, "%s cannot be read, or was replaced after it was loaded",
                      image->path ? image->path : "a library");
}

/* Zero if the slot is missing, or is where one store cannot replace it. */
static uint64_t find_body(const cobra_relink_image *image, uint64_t entry) {
    const uint8_t *code = bytes_at(image, entry, LANDING_PAD_SIZE);
    uint64_t slot =
        entry + (code && !memcmp(code, LANDING_PAD, LANDING_PAD_SIZE)) * LANDING_PAD_SIZE;
    code = bytes_at(image, slot, COBRA_SLOT_SIZE);
    bool is_usable = code && !memcmp(code, COBRA_EMPTY_SLOT, COBRA_SLOT_SIZE) &&
                     slot % LINE_SIZE + sizeof(uint64_t) <= LINE_SIZE;
    return is_usable ? slot + COBRA_SLOT_SIZE : 0;
}

static bool read_records(const cobra_relink_image *image, const Elf64_Shdr *section,
                         cobra_buffer *found) {
    uint64_t start = image->bias + section->sh_addr;
    const uint8_t *bytes = bytes_at(image, start, section->sh_size);
    for (uint64_t offset = 0; bytes && offset < section->sh_size;) {
        const cobra_region_record *record = (const void *)(bytes + offset);
        uint64_t left = section->sh_size - offset;
        if (left < sizeof *record || record->size > left || record->size % sizeof(uint32_t) ||
            record->size <= sizeof *record + record->reference_count * sizeof(cobra_reference) ||
            bytes[offset + record->size - 1])
            return false;
        cobra_region region = {record, (const void *)(record + 1), .origin = start + offset};
        region.name = (const char *)(region.references + record->reference_count);
        region.entry = region.origin + record->entry;
        region.body = find_body(image, region.entry);
        if (region.body)
            cobra_put_bytes(found, &region, sizeof region);
        offset += record->size;
    }
    return bytes && !found->failed;
}

static int by_entry(const void *left, const void *right) {
    const cobra_region *a = left, *b = right;
    return a->entry != b->entry ? COBRA_COMPARE(a->entry, b->entry)
                                : COBRA_COMPARE(a->origin, b->origin);
}

/* The linker may have folded identical functions into one. */
static void list_regions(cobra_relink_image *image, cobra_buffer *found) {
    cobra_region *all = image->regions = (cobra_region *)found->bytes;
    size_t count = found->size / sizeof *all;
    if (count)
        qsort(all, count, sizeof *all, by_entry);
    for (size_t i = 0; i < count; i++) {
        if (image->region_count && all[image->region_count - 1].entry == all[i].entry)
            continue;
        if (image->region_count)
            all[image->region_count - 1].end = all[i].entry;
        all[i].end = image->end;
        image->flags |= all[i].record->flags;
        all[image->region_count++] = all[i];
    }
}

/* The unwinder's index lists where every function starts, even in a stripped file. */
static void cut_at_other_functions(cobra_relink_image *image, const Elf64_Shdr *index) {
    enum { FIRST_ROW = 3, USUAL_ENCODINGS = 0x3b031b01 };
    uint64_t origin = image->bias + index->sh_addr, count = index->sh_size / sizeof(int32_t);
    const int32_t *words = (const void *)bytes_at(image, origin, index->sh_size);
    for (uint64_t i = FIRST_ROW; words && i < count && words[0] == USUAL_ENCODINGS; i += 2) {
        uint64_t start = origin + words[i];
        uint32_t holder = cobra_region_at(image, start);
        if (holder != COBRA_NO_REGION && start > image->regions[holder].entry)
            image->regions[holder].end = start;
    }
}

static bool read_sections(cobra_relink_image *image) {
    size_t names = 0;
    cobra_buffer found = {0};
    const Elf64_Shdr *index = NULL;
    bool ok = !elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *next = NULL; ok && (next = elf_nextscn(image->elf, next));) {
        const Elf64_Shdr *section = elf64_getshdr(next);
        const char *name = section ? elf_strptr(image->elf, names, section->sh_name) : NULL;
        if (name && !strcmp(name, ".eh_frame_hdr"))
            index = section;
        if (name && !strcmp(name, COBRA_REGION_SECTION))
            ok = read_records(image, section, &found);
        const uint8_t *bytes =
            name && !strncmp(name, ".cobra.", strlen(".cobra."))
                ? bytes_at(image, image->bias + section->sh_addr, section->sh_size)
                : NULL;
        if (bytes)
            image->key = XXH3_64bits_withSeed(bytes, section->sh_size, image->key);
    }
    list_regions(image, &found);
    if (index)
        cut_at_other_functions(image, index);
    return ok;
}

bool cobra_relink_image_open(cobra_relink_image *image, const cobra_host *host,
                             const cobra_listed_image *listed, cobra_error *error) {
    *image = (cobra_relink_image){.token = listed->token, .start = listed->header};
    return open_file(image, host, error) &&
           (read_sections(image) ||
            cobra_fail(error, "%s: its list of regions is damaged", image->path));
}

void cobra_relink_image_close(cobra_relink_image *image) {
    elf_end(image->elf);
    free(image->regions);
    free(image->path);
}

static int compare_to_region(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const cobra_region *region = item;
    return address < region->entry ? -1 : address >= region->end;
}

uint32_t cobra_region_at(const cobra_relink_image *image, uint64_t address) {
    const cobra_region *found = image->region_count
                                    ? bsearch(&address, image->regions, image->region_count,
                                              sizeof *found, compare_to_region)
                                    : NULL;
    return found ? (uint32_t)(found - image->regions) : COBRA_NO_REGION;
}

uint64_t cobra_region_bitcode(const cobra_region *region) {
    return region->origin + region->record->bitcode;
}

bool cobra_unpack_bitcode(const cobra_relink_image *image, uint64_t header, const char *path,
                          cobra_error *error) {
    const cobra_bitcode_header *sizes = (const void *)bytes_at(image, header, sizeof *sizes);
    const uint8_t *packed =
        sizes ? bytes_at(image, header + sizeof *sizes, sizes->packed_size) : NULL;
    if (!packed)
        return cobra_fail(error, "%s: its bitcode is missing", image->path);
    void *bitcode = xmalloc(sizes->size);
    bool ok = ZSTD_decompress(bitcode, sizes->size, packed, sizes->packed_size) == sizes->size
                  ? cobra_swap_file(path, bitcode, sizes->size, error)
                  : cobra_fail(error, "%s: its bitcode is damaged", image->path);
    free(bitcode);
    return ok;
}
