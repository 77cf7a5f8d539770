/* Decides whether a sealed file is whole, cut or altered, in constant memory. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "profile/format/file_header.h"
#include "profile/format/format_limits.h"
#include "profile/sealed.h"
#include "support/bytes.h"

typedef struct {
    cobra_section_header end;
    uint64_t checksum;
} file_tail;

typedef enum { SECTIONS_FIT, SECTIONS_OVERRUN, SECTIONS_WRONG } framing;

static bool walk_sections(const cobra_input_file *file, framing *result, cobra_error *error) {
    uint64_t offset = sizeof(cobra_file_header);
    for (uint64_t count = 1; file->size - offset != COBRA_TRAILER_BYTES; count++) {
        cobra_section_header header;
        *result = SECTIONS_OVERRUN;
        if (file->size - offset < sizeof header + COBRA_TRAILER_BYTES)
            return true;
        if (!cobra_check_limit(count, COBRA_MAX_SECTIONS, "sections", error) ||
            !cobra_input_read(file, offset, &header, sizeof header, error))
            return false;
        offset += sizeof header;
        uint64_t room = file->size - offset - COBRA_TRAILER_BYTES;
        if (!header.kind || (header.kind == COBRA_SECTION_END && (room || header.size))) {
            *result = SECTIONS_WRONG;
            return true;
        }
        if (header.size > room || cobra_padded(header.size) > room)
            return true;
        offset += cobra_padded(header.size);
    }
    *result = SECTIONS_FIT;
    return true;
}

static bool hash_content(const cobra_input_file *file, uint64_t *hash, cobra_error *error) {
    XXH3_state_t *state = XXH3_createState();
    void *chunk = malloc(COBRA_READ_CHUNK);
    bool ok = (state && chunk && XXH3_64bits_reset(state) == XXH_OK) || cobra_out_of_memory(error);
    uint64_t end = file->size - COBRA_TRAILER_BYTES;
    for (uint64_t offset = 0; ok && offset < end; offset += COBRA_READ_CHUNK) {
        size_t size = end - offset < COBRA_READ_CHUNK ? end - offset : COBRA_READ_CHUNK;
        ok = cobra_input_read(file, offset, chunk, size, error);
        if (ok)
            XXH3_64bits_update(state, chunk, size);
    }
    if (ok)
        *hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    free(chunk);
    return ok;
}

static bool has_end_mark(const file_tail *tail) {
    static const cobra_section_header mark = {.kind = COBRA_SECTION_END};
    return !memcmp(&tail->end, &mark, sizeof mark);
}

bool cobra_sealed_check_framing(const cobra_input_file *file, cobra_error *error) {
    if (!cobra_input_check_header(file, COBRA_SEALED_MAGIC, error) ||
        !cobra_check_limit(file->size, COBRA_MAX_SEALED_BYTES, "bytes in one file", error))
        return false;
    file_tail tail;
    if (file->size < sizeof tail)
        return cobra_fail_cut(file, error);
    framing sections;
    if (!walk_sections(file, &sections, error) ||
        !cobra_input_read(file, file->size - sizeof tail, &tail, sizeof tail, error))
        return false;
    if (sections == SECTIONS_OVERRUN && !has_end_mark(&tail))
        return cobra_fail_cut(file, error);
    return sections == SECTIONS_FIT || cobra_fail_altered("its sections do not fill it", error);
}

bool cobra_sealed_check(const cobra_input_file *file, cobra_error *error) {
    file_tail tail;
    uint64_t hash = 0;
    if (!cobra_sealed_check_framing(file, error) ||
        !cobra_input_read(file, file->size - sizeof tail, &tail, sizeof tail, error) ||
        !hash_content(file, &hash, error))
        return false;
    if (hash == tail.checksum)
        return true;
    /* A cut just after a section's kind and its zero word leaves those in the checksum's place. */
    if (!(tail.checksum >> 32) && !has_end_mark(&tail))
        return cobra_fail_cut(file, error);
    return cobra_fail_altered("its checksum is wrong", error);
}
