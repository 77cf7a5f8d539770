#include "cobra-opt/import/perf_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

enum { FEATURE_FOLDER = 24, FEATURE_LIMIT = 256 };

/* A piped recording has only the first two fields. */
typedef struct {
    uint64_t magic, size;
    uint64_t event_size; /* of a perf_event_attr and the section of its ids */
    cobra_extent events, data, unused;
    uint64_t features[FEATURE_LIMIT / 64];
} file_header;

#define PIPE_HEADER_SIZE offsetof(file_header, event_size)

static bool check_section(const cobra_input_file *file, cobra_extent part, cobra_error *error) {
    return (part.offset <= file->size && part.size <= file->size - part.offset) ||
           cobra_fail_cut(file, error);
}

/* The bytes last until the buffer is used again. */
static bool read_section(const cobra_input_file *file, cobra_extent part, cobra_buffer *buffer,
                         cobra_cursor *content, cobra_error *error) {
    if (!check_section(file, part, error))
        return false;
    buffer->size = 0;
    uint8_t *bytes = cobra_buffer_extend(buffer, part.size);
    if (!bytes)
        return cobra_out_of_memory(error);
    *content = (cobra_cursor){bytes, bytes + part.size, false};
    return cobra_input_read(file, part.offset, bytes, part.size, error);
}

static cobra_extent take_section(cobra_cursor *in) {
    uint64_t offset = cobra_take_fixed(in, sizeof offset);
    return (cobra_extent){offset, cobra_take_fixed(in, sizeof offset)};
}

static bool read_events(const cobra_input_file *file, const file_header *header,
                        cobra_recording *recording, cobra_error *error) {
    if (header->event_size <= sizeof(cobra_extent) || header->events.size % header->event_size)
        return cobra_fail_damaged("its list of events", error);
    cobra_buffer list_bytes = {0}, id_bytes = {0};
    cobra_cursor list = {0}, ids = {0};
    bool ok = read_section(file, header->events, &list_bytes, &list, error);
    while (ok && cobra_cursor_left(&list)) {
        cobra_cursor attr = {cobra_take_bytes(&list, header->event_size - sizeof(cobra_extent)), 0,
                             0};
        attr.end = list.next;
        ok = read_section(file, take_section(&list), &id_bytes, &ids, error) &&
             cobra_recording_add_event(recording, attr, ids, error);
    }
    free(list_bytes.bytes);
    free(id_bytes.bytes);
    return ok;
}

static bool has_feature(const file_header *header, unsigned feature) {
    return header->features[feature / 64] >> feature % 64 & 1;
}

static bool is_wanted(unsigned feature) {
    return feature == COBRA_FEATURE_BUILD_IDS || feature == COBRA_FEATURE_PROCESSOR ||
           feature == COBRA_FEATURE_EVENT_NAMES;
}

/* Their sections are listed right after the data. */
static bool read_features(const cobra_input_file *file, const file_header *header,
                          cobra_recording *recording, cobra_error *error) {
    cobra_extent entry = {header->data.offset + header->data.size, sizeof(cobra_extent)};
    cobra_buffer bytes = {0};
    cobra_cursor content = {0};
    bool ok = true;
    for (unsigned feature = 0; ok && feature < FEATURE_LIMIT; feature++) {
        if (!has_feature(header, feature))
            continue;
        ok = read_section(file, entry, &bytes, &content, error);
        cobra_extent part = ok ? take_section(&content) : entry;
        ok = ok && check_section(file, part, error);
        if (ok && is_wanted(feature))
            ok = read_section(file, part, &bytes, &content, error) &&
                 cobra_recording_add_feature(recording, feature, content, error);
        entry.offset += entry.size;
    }
    free(bytes.bytes);
    return ok;
}

static bool refuse_folder(cobra_error *error) {
    return cobra_fail(error, "a recording that is a folder cannot be read; record it without "
                             "--threads and --kcore");
}

static bool read_header(const cobra_input_file *file, file_header *header, cobra_error *error) {
    size_t size = file->size < sizeof *header ? file->size : sizeof *header;
    if (!cobra_input_read(file, 0, header, size, error))
        return false;
    if (header->magic == __builtin_bswap64(MAGIC))
        return cobra_fail(error, "it was recorded on a big-endian machine, which is not supported");
    if (header->magic != MAGIC)
        return cobra_fail(error, "it is not a perf.data file; make one with 'perf record'");
    if (size >= PIPE_HEADER_SIZE && header->size == PIPE_HEADER_SIZE)
        return true;
    if (size < sizeof *header)
        return cobra_fail_cut(file, error);
    if (header->size < sizeof *header)
        return cobra_fail_damaged("its header", error);
    if (has_feature(header, FEATURE_FOLDER))
        return refuse_folder(error);
    if (!header->data.size)
        return cobra_fail(error, "it was never finished; was 'perf record' killed?");
    return check_section(file, header->data, error);
}

static bool read_content(const cobra_input_file *file, cobra_recording *recording,
                         cobra_record_visitor visitor, cobra_error *error) {
    file_header header = {0};
    if (!read_header(file, &header, error))
        return false;
    if (header.size == PIPE_HEADER_SIZE)
        return cobra_read_record_stream(file, header.size, file->size, recording, visitor, error);
    return read_events(file, &header, recording, error) &&
           read_features(file, &header, recording, error) &&
           cobra_read_record_stream(file, header.data.offset, header.data.offset + header.data.size,
                                    recording, visitor, error);
}

bool cobra_read_perf_file(const char *path, cobra_recording *recording,
                          cobra_record_visitor visitor, cobra_error *error) {
    struct stat status;
    if (!stat(path, &status) && S_ISDIR(status.st_mode))
        return refuse_folder(error);
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, path, 0, error))
        return false;
    bool ok = read_content(&file, recording, visitor, error);
    cobra_input_close(&file);
    return ok;
}
