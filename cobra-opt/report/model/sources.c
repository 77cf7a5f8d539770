#include "cobra-opt/report/model/sources.h"

#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <md5.h>
#include <string.h>

#include "cobra-opt/report/output/print.h"
#include "cobra-opt/report/output/safe_text.h"
#include "profile/format/format_limits.h"
#include "profile/units/unit_sources.h"
#include "support/hash_table.h"
#include "support/input_file.h"

#define MAX_SOURCE_BYTES (UINT64_C(1) << 27) /* fifteen times SQLite in one file */
#define WIDEST_LINE 110
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct cobra_source {
    const char *path;
    char *text;
    uint32_t line_count;
    uint32_t *starts; /* by line from zero, and then the text's end */
    uint8_t md5[MD5_DIGEST_LENGTH];
    uint8_t plain_md5[MD5_DIGEST_LENGTH]; /* without what a checkout for Windows adds */
    bool has_moved;                       /* then only its digest tells that it is the right file */
    cobra_error fault;
    UT_hash_handle hh;
} source;

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static void find_lines(source *self, uint32_t size) {
    size_t breaks = 0;
    for (uint32_t i = 0; i < size; i++)
        breaks += ends_line(self->text + i);
    self->starts = xcalloc(breaks + 2, sizeof *self->starts);
    if (!strncmp(self->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        self->starts[0] = strlen(BYTE_ORDER_MARK);
    for (uint32_t i = 0; i < size; i++)
        if (ends_line(self->text + i) || i + 1 == size)
            self->starts[++self->line_count] = i + 1;
}

static void find_digests(source *self, size_t size) {
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)self->text, size);
    MD5Final(self->md5, &state);
    MD5Init(&state);
    for (size_t start = self->starts[0]; start < size;) {
        size_t length = strcspn(self->text + start, "\r");
        MD5Update(&state, (const uint8_t *)self->text + start, length);
        start += length + 1;
    }
    MD5Final(self->plain_md5, &state);
}

/* A prefix map or a move changes how a path starts, so its endings are tried from here. */
static bool open_source(source *self, cobra_input_file *file) {
    if (cobra_input_open(file, AT_FDCWD, self->path, 0, &self->fault))
        return true;
    cobra_error ignored;
    for (const char *slash = self->path; !self->has_moved && (slash = strchr(slash, '/'));)
        self->has_moved = cobra_input_open(file, AT_FDCWD, ++slash, 0, &ignored);
    return self->has_moved;
}

static void load(source *self) {
    cobra_input_file file;
    if (!open_source(self, &file))
        return;
    if (cobra_check_limit(file.size, MAX_SOURCE_BYTES, "bytes", &self->fault))
        self->text = xcalloc(file.size + 1, 1);
    if (self->text && cobra_input_read(&file, 0, self->text, file.size, &self->fault)) {
        find_lines(self, (uint32_t)file.size);
        find_digests(self, file.size);
    }
    cobra_input_close(&file);
}

static source *find_source(cobra_sources *sources, const char *path) {
    source *found;
    HASH_FIND_STR(sources->files, path, found);
    if (found)
        return found;
    source *added = xcalloc(1, sizeof *added);
    added->path = path;
    HASH_ADD_KEYPTR(hh, sources->files, path, strlen(path), added);
    if (!COBRA_HASH_ADDED(added->hh))
        xmalloc_failed(sizeof *added);
    load(added);
    return added;
}

static bool has_line(source *file, const cobra_unit *unit, uint32_t line) {
    const cobra_file_digest *digest = cobra_digest_of(unit, file->path);
    bool is_same = digest && (!memcmp(digest->md5, file->md5, sizeof digest->md5) ||
                              !memcmp(digest->md5, file->plain_md5, sizeof digest->md5));
    if (file->has_moved && !is_same)
        return false;
    if (file->has_moved)
        file->fault = (cobra_error){0};
    if (line > file->line_count)
        return cobra_fail(&file->fault, "it has no line %u, so it has changed since it was built",
                          line);
    return !digest || is_same || cobra_fail(&file->fault, "it has changed since it was built");
}

char *cobra_source_text(cobra_sources *sources, const cobra_unit *unit, const char *path,
                        uint32_t line, size_t width) {
    source *file = find_source(sources, path);
    if (!file->starts || !line || !has_line(file, unit, line))
        return NULL;
    const char *start = file->text + file->starts[line - 1], *end = file->text + file->starts[line];
    while (end > start && strchr(" \t\r\n", end[-1]))
        end--;
    return cobra_printable_text(start, (size_t)(end - start), width);
}

char *cobra_source_line(cobra_sources *sources, const cobra_unit *unit, const char *path,
                        uint32_t line) {
    return cobra_source_text(sources, unit, path, line, WIDEST_LINE);
}

uint32_t cobra_source_length(cobra_sources *sources, const char *path) {
    return find_source(sources, path)->line_count;
}

void cobra_sources_print_notes(const cobra_sources *sources, FILE *out) {
    const char *gap = "\n";
    for (const source *file = sources->files; file; file = file->hh.next) {
        if (!file->fault.message[0])
            continue;
        fprintf(out, "%sNote: source text is missing for ", gap);
        cobra_print_text(out, file->path);
        fprintf(out, ": %s.\n", file->fault.message);
        gap = "";
    }
}

static void free_source(source *file) {
    free(file->text);
    free(file->starts);
    free(file);
}

void cobra_sources_clear(cobra_sources *sources) {
    COBRA_HASH_RELEASE(sources->files, free_source);
}
