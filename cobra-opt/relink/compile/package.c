#include "cobra-opt/relink/compile/package.h"

#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "support/input_file.h"
#include "support/replace_file.h"

bool cobra_read_whole(const char *path, cobra_buffer *bytes, cobra_error *error) {
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, path, O_NOFOLLOW, error))
        return cobra_blame(error, path);
    void *room = file.size ? cobra_buffer_extend(bytes, file.size) : bytes;
    bool ok =
        room ? cobra_input_read(&file, 0, room, file.size, error) : cobra_out_of_memory(error);
    cobra_input_close(&file);
    return ok || cobra_blame(error, path);
}

static char *path_of(const char *package_folder, uint64_t id) {
    return xasprintf("%s/%016lx" COBRA_PACKAGE_SUFFIX, package_folder, id);
}

uint64_t cobra_package_store(const char *package_folder, const cobra_region_set *selection,
                             cobra_error *error) {
    cobra_package_header header = {*selection, 0};
    cobra_buffer bytes = {0};
    cobra_put_bytes(&bytes, &header, sizeof header);
    bool ok = cobra_read_whole(COBRA_IMPORTS_FILE, &bytes, error);
    header.imports_size = (uint32_t)(bytes.size - sizeof header);
    uint64_t id = 0;
    if (ok && cobra_read_whole(COBRA_OBJECT_FILE, &bytes, error)) {
        memcpy(bytes.bytes, &header, sizeof header);
        id = XXH3_64bits(bytes.bytes, bytes.size);
        char *path = path_of(package_folder, id);
        id = cobra_swap_file(path, bytes.bytes, bytes.size, error) ? id : 0;
        free(path);
    }
    free(bytes.bytes);
    return id;
}

static bool read_package(const char *package_folder, uint64_t id, cobra_buffer *bytes,
                         cobra_error *error) {
    char *path = path_of(package_folder, id);
    bool ok =
        cobra_read_whole(path, bytes, error) && ((bytes->size >= sizeof(cobra_package_header) &&
                                                  XXH3_64bits(bytes->bytes, bytes->size) == id) ||
                                                 cobra_fail(error, "%s is damaged", path));
    free(path);
    return ok;
}

bool cobra_package_unpack(const char *package_folder, uint64_t id, cobra_region_set *selection,
                          cobra_error *error) {
    cobra_buffer bytes = {0};
    bool ok = read_package(package_folder, id, &bytes, error) && bytes.bytes;
    if (ok) {
        const cobra_package_header *header = (const void *)bytes.bytes;
        size_t object = sizeof *header + header->imports_size;
        *selection = header->selection;
        ok = cobra_swap_file(COBRA_IMPORTS_FILE, header + 1, header->imports_size, error) &&
             cobra_swap_file(COBRA_OBJECT_FILE, bytes.bytes + object, bytes.size - object, error);
    }
    free(bytes.bytes);
    return ok;
}

bool cobra_package_is_whole(const char *package_folder, uint64_t id) {
    cobra_buffer bytes = {0};
    cobra_error ignored;
    bool is_whole = read_package(package_folder, id, &bytes, &ignored);
    free(bytes.bytes);
    return is_whole;
}
