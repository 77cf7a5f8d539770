#include "binary/binary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/sections.h"
#include "profile/format/image_layout.h"

/* Files stay known for a while after their last user has gone, so that a program which runs again
 * and again has its line table read once. */
enum { MOST_IDLE = 16 };

struct cobra_binary {
    cobra_binary *older;
    size_t users;
    struct stat status;
    int descriptor; /* or -1, once nothing more will be read */
    bool is_instrumented, has_lines, wants_contexts;
    cobra_build_id build_id;
    cobra_buffer segments; /* GElf_Phdr, of those that are loaded */
    cobra_line_table lines;
    cobra_attachment attachment;
    char *path;
};

static cobra_binary *newest;

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* An overlay may put its layer's number in the upper half. */
static bool has_inode(const struct stat *status, uint64_t inode) {
    return (uint32_t)status->st_ino == (uint32_t)inode;
}

/* It is read, not mapped: a file that shrinks must not kill us. NULL if it has been overwritten. */
static Elf *begin_reading(const cobra_binary *binary) {
    struct stat now;
    if (binary->descriptor < 0 || fstat(binary->descriptor, &now) ||
        !is_same_file(&now, &binary->status))
        return NULL;
    elf_version(EV_CURRENT);
    return elf_begin(binary->descriptor, ELF_C_READ, NULL);
}

static void stop_reading(cobra_binary *binary) {
    if (binary->descriptor >= 0)
        close(binary->descriptor);
    binary->descriptor = -1;
}

static cobra_build_id read_build_id(Elf *elf) {
    cobra_build_id id = {0};
    GElf_Shdr header;
    GElf_Nhdr note;
    size_t name, content;
    Elf_Data *data = elf_getdata(cobra_find_section(elf, ".note.gnu.build-id", &header), NULL);
    if (data && gelf_getnote(data, 0, &note, &name, &content)) {
        id.size = note.n_descsz < sizeof id.bytes ? note.n_descsz : sizeof id.bytes;
        memcpy(id.bytes, (const uint8_t *)data->d_buf + content, id.size);
    }
    return id;
}

static bool read_headers(cobra_binary *binary) {
    Elf *elf = begin_reading(binary);
    size_t count = 0;
    bool ok = elf_kind(elf) == ELF_K_ELF && !elf_getphdrnum(elf, &count);
    GElf_Phdr segment;
    for (size_t i = 0; ok && i < count; i++)
        if (gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_LOAD)
            cobra_put_bytes(&binary->segments, &segment, sizeof segment);
    if (ok) {
        GElf_Shdr header;
        binary->is_instrumented = cobra_find_section(elf, COBRA_UNIT_SECTION_NAME, &header);
        binary->has_lines = cobra_find_section(elf, ".debug_line", &header);
        binary->wants_contexts =
            binary->is_instrumented && cobra_find_section(elf, COBRA_CONTEXTS_SECTION, &header);
        binary->build_id = read_build_id(elf);
    }
    elf_end(elf);
    return ok && !binary->segments.failed;
}

static void destroy(cobra_binary *binary) {
    stop_reading(binary);
    cobra_line_table_clear(&binary->lines);
    free(binary->segments.bytes);
    if (binary->attachment.data)
        binary->attachment.release(binary->attachment.data);
    free(binary->path);
    free(binary);
}

static cobra_binary *open_anew(const char *path, const struct stat *status) {
    cobra_binary *binary = malloc(sizeof *binary);
    if (!binary)
        return NULL;
    *binary = (cobra_binary){.older = newest, .status = *status, .path = strdup(path)};
    binary->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (!binary->path || !read_headers(binary)) {
        destroy(binary);
        return NULL;
    }
    if (!binary->is_instrumented)
        stop_reading(binary);
    return newest = binary;
}

cobra_binary *cobra_binary_open(const char *path, uint64_t inode) {
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || (inode && !has_inode(&status, inode)))
        return NULL;
    cobra_binary *binary = newest;
    while (binary && !is_same_file(&binary->status, &status))
        binary = binary->older;
    return cobra_binary_retain(binary ? binary : open_anew(path, &status));
}

cobra_binary *cobra_binary_retain(cobra_binary *binary) {
    if (binary)
        binary->users++;
    return binary;
}

void cobra_binary_release(cobra_binary *binary) {
    if (!binary || --binary->users)
        return;
    size_t idle = 0;
    for (cobra_binary **link = &newest; (binary = *link);) {
        if (binary->users || ++idle <= MOST_IDLE) {
            link = &binary->older;
        } else {
            *link = binary->older;
            destroy(binary);
        }
    }
}

bool cobra_binary_has_inode(const cobra_binary *binary, uint64_t inode) {
    return has_inode(&binary->status, inode);
}

bool cobra_binary_is_instrumented(const cobra_binary *binary) {
    return binary->is_instrumented;
}

bool cobra_binary_has_lines(const cobra_binary *binary) {
    return binary->has_lines;
}

bool cobra_binary_wants_contexts(const cobra_binary *binary) {
    return binary->wants_contexts;
}

cobra_attachment *cobra_binary_attachment(cobra_binary *binary) {
    return &binary->attachment;
}

int cobra_binary_reopen(const cobra_binary *binary) {
    struct stat now;
    int descriptor = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || (!fstat(descriptor, &now) && is_same_file(&now, &binary->status)))
        return descriptor;
    close(descriptor);
    return -1;
}

cobra_build_id cobra_binary_build_id(const cobra_binary *binary) {
    return binary->build_id;
}

static void read_lines(cobra_binary *binary) {
    Elf *elf = begin_reading(binary);
    cobra_buffer content = {0};
    GElf_Shdr header;
    Elf_Scn *section = elf ? cobra_find_section(elf, ".debug_line", &header) : NULL;
    cobra_cursor bytes = section ? cobra_section_content(section, &content) : (cobra_cursor){0};
    if (bytes.next)
        cobra_line_table_read(&binary->lines, bytes.next, cobra_cursor_left(&bytes));
    free(content.bytes);
    elf_end(elf);
    stop_reading(binary);
}

bool cobra_binary_address(const cobra_binary *binary, uint64_t offset, uint64_t *address) {
    const GElf_Phdr *segments = (const GElf_Phdr *)binary->segments.bytes;
    for (size_t i = 0; i < binary->segments.size / sizeof *segments; i++) {
        uint64_t within = offset - segments[i].p_offset;
        *address = segments[i].p_vaddr + within;
        if (within < segments[i].p_filesz)
            return true;
    }
    return false;
}

bool cobra_binary_find(cobra_binary *binary, uint64_t offset, cobra_line_place *place) {
    if (binary->descriptor >= 0)
        read_lines(binary);
    uint64_t address;
    return cobra_binary_address(binary, offset, &address) &&
           cobra_line_table_find(&binary->lines, address, place);
}
