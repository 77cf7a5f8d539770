#include "test-suite/unit/support/profile_files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>
#include <zstd.h>

#include "profile/format/live_layout.h"
#include "test-suite/unit/support/scratch.h"

cobra_buffer joined(cobra_buffer first, cobra_buffer second) {
    cobra_buffer both = {0};
    cobra_put_bytes(&both, first.bytes, first.size);
    cobra_put_bytes(&both, second.bytes, second.size);
    return scratch_keep(both);
}

cobra_buffer bytes_of(const void *bytes, size_t size) {
    return joined((cobra_buffer){.bytes = (uint8_t *)bytes, .size = size}, (cobra_buffer){0});
}

static cobra_buffer padded_to(cobra_buffer content, size_t size) {
    size_t missing = size - content.size;
    return joined(content, (cobra_buffer){.bytes = scratch_array(missing, 1), .size = missing});
}

static cobra_file_header header_with(uint64_t magic) {
    return (cobra_file_header){magic, COBRA_FORMAT_MAJOR, COBRA_FORMAT_MINOR};
}

cobra_buffer units_file(cobra_buffer descriptions) {
    cobra_units_header header = {.file = header_with(COBRA_UNITS_MAGIC)};
    cobra_unit_header unit;
    for (size_t offset = 0; offset < descriptions.size; offset += unit.size) {
        memcpy(&unit, descriptions.bytes + offset, sizeof unit);
        header.key = cobra_key_add(header.key, unit.checksum);
        header.unit_count++;
    }
    return joined(bytes_of(&header, sizeof header), descriptions);
}

uint64_t key_of(cobra_buffer units) {
    return ((const cobra_units_header *)units.bytes)->key;
}

cobra_buffer block_of(cobra_buffer units, cobra_buffer slots, uint64_t block_count) {
    cobra_block_header header = {
        .file = header_with(COBRA_BLOCK_MAGIC), .key = key_of(units), .block_count = block_count};
    header.block_size = ((sizeof header + slots.size - 1) / TEST_PAGE_BYTES + 1) * TEST_PAGE_BYTES;
    return padded_to(joined(bytes_of(&header, sizeof header), slots), header.block_size);
}

const char *write_keyed(const char *folder, cobra_buffer units, const char *ending,
                        cobra_buffer content) {
    mkdir(scratch_path("%s", folder), ACCESSPERMS);
    const char *path = scratch_path("%s/%016" PRIx64 "%s", folder, key_of(units), ending);
    write_file(path, content.bytes, content.size);
    return path;
}

cobra_buffer section_of(uint32_t kind, cobra_buffer payload) {
    cobra_section_header header = {.kind = kind, .size = payload.size};
    return joined(bytes_of(&header, sizeof header), padded_to(payload, cobra_padded(payload.size)));
}

cobra_buffer packed(cobra_buffer content) {
    size_t room = ZSTD_compressBound(content.size);
    cobra_buffer frame = {.bytes = scratch_array(room, 1)};
    frame.size = ZSTD_compress(frame.bytes, room, content.bytes, content.size, 1);
    require(!ZSTD_isError(frame.size), "zstd");
    return frame;
}

cobra_buffer sealed_file(cobra_buffer sections) {
    cobra_file_header header = header_with(COBRA_SEALED_MAGIC);
    cobra_buffer content = joined(bytes_of(&header, sizeof header), sections);
    uint64_t checksum = XXH3_64bits(content.bytes, content.size);
    return joined(content, bytes_of(&checksum, sizeof checksum));
}
