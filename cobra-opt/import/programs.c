#include "cobra-opt/import/programs.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cobra-opt/import/linked_units.h"
#include "support/hash_table.h"

typedef struct {
    uint64_t path_hash;
    uint8_t build_id[COBRA_BUILD_ID_BYTES + 4]; /* padded with zeros */
} program_key;

struct cobra_program {
    program_key key;
    cobra_binary *binary; /* or NULL */
    UT_hash_handle hh;
};

/* Older versions of perf pad a short id with zeros. */
static bool has_build_id(const cobra_binary *binary, cobra_build_id id) {
    return !id.size || !memcmp(cobra_binary_build_id(binary).bytes, id.bytes, id.size);
}

/* `perf record` keeps a copy of each binary that it sampled. */
static cobra_binary *open_cached(cobra_build_id id, char path[PATH_MAX]) {
    const char *home = getenv("HOME");
    char hex[2 * COBRA_BUILD_ID_BYTES + 1];
    if (!home || !id.size)
        return NULL;
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.bytes[i]);
    snprintf(path, PATH_MAX, "%s/.debug/.build-id/%.2s/%s/elf", home, hex, hex + 2);
    cobra_binary *binary = cobra_binary_open(path, 0);
    if (binary && has_build_id(binary, id))
        return binary;
    cobra_binary_release(binary);
    return NULL;
}

/* Leaves in `path` where it was found. It may be another build than `id`. */
static cobra_binary *open_best(const char *recorded, cobra_build_id id, char path[PATH_MAX]) {
    cobra_binary *in_place = cobra_binary_open(recorded, 0), *cached = NULL;
    if (!in_place || !has_build_id(in_place, id) || !cobra_binary_has_lines(in_place))
        cached = open_cached(id, path);
    if (cached) {
        cobra_binary_release(in_place);
        return cached;
    }
    snprintf(path, PATH_MAX, "%s", recorded);
    return in_place;
}

static const cobra_record *first_record_of(const cobra_programs *programs, uint64_t checksum) {
    return cobra_records_at_point(programs->records, checksum, 0);
}

static void leave_out(cobra_programs *programs, const char *path, const char *reason) {
    if (!*programs->left_out.message)
        cobra_fail(&programs->left_out, "%s %s", path, reason);
}

static bool add_units(cobra_programs *programs, const uint64_t *checksums, size_t count,
                      cobra_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!cobra_point_index_add(programs->points, first_record_of(programs, checksums[i])->unit,
                                   checksums[i]))
            return cobra_out_of_memory(error);
    return true;
}

typedef struct {
    const char *name; /* as recorded */
    cobra_binary *binary;
    bool is_as_recorded;
    cobra_buffer units;
} candidate;

static bool admit(cobra_programs *programs, const candidate *c, cobra_binary **admitted,
                  cobra_error *error) {
    const uint64_t *checksums = (const uint64_t *)c->units.bytes;
    size_t count = c->units.size / sizeof *checksums, known = 0;
    for (size_t i = 0; i < count; i++)
        known += first_record_of(programs, checksums[i]) != NULL;
    if (!known) {
        leave_out(programs, c->name,
                  "is not the program that the profile counted, or is another "
                  "build of it; record the run that makes the profile");
        return true;
    }
    if (!c->is_as_recorded)
        return cobra_fail(error, "%s was built again after it was recorded; record it anew",
                          c->name);
    if (known < count)
        return cobra_fail(error,
                          "%s does not match the profile, which lacks %zu of its %zu object "
                          "files; record the run that makes the profile",
                          c->name, count - known, count);
    if (!cobra_binary_has_lines(c->binary)) {
        leave_out(programs, c->name, "has no line table; do not strip it");
        return true;
    }
    *admitted = cobra_binary_retain(c->binary);
    return add_units(programs, checksums, count, error);
}

static bool examine(cobra_programs *programs, const char *name, cobra_build_id id,
                    cobra_binary **admitted, cobra_error *error) {
    char path[PATH_MAX];
    candidate c = {.name = name, .binary = open_best(name, id, path)};
    if (!c.binary) {
        if (!*programs->missing.message && access(name, R_OK))
            cobra_fail(&programs->missing, "%s cannot be read", name);
        return true;
    }
    c.is_as_recorded = has_build_id(c.binary, id);
    bool ok = !cobra_binary_is_instrumented(c.binary) ||
              ((cobra_list_linked_units(path, &c.units, error) || cobra_blame(error, path)) &&
               admit(programs, &c, admitted, error));
    free(c.units.bytes);
    cobra_binary_release(c.binary);
    return ok;
}

bool cobra_programs_find(cobra_programs *programs, const cobra_mapping *mapping,
                         cobra_binary **binary, cobra_error *error) {
    const char *path = mapping->path;
    *binary = NULL;
    if (path[0] != '/' || path[1] == '/') /* such as [vdso] and //anon */
        return true;
    cobra_build_id id = mapping->build_id.size
                            ? mapping->build_id
                            : cobra_recording_build_id(programs->recording, path);
    program_key key = {.path_hash = XXH3_64bits(path, strlen(path))};
    memcpy(key.build_id, id.bytes, id.size);
    struct cobra_program *program;
    HASH_FIND(hh, programs->known, &key, sizeof key, program);
    if (!program) {
        if (!(program = cobra_pool_array(&programs->pool, 1, sizeof *program, error)))
            return false;
        program->key = key;
        HASH_ADD(hh, programs->known, key, sizeof key, program);
        if (!COBRA_HASH_ADDED(program->hh))
            return cobra_out_of_memory(error);
        if (!examine(programs, path, id, &program->binary, error))
            return false;
    }
    *binary = program->binary;
    return true;
}

void cobra_programs_clear(cobra_programs *programs) {
    for (struct cobra_program *program = programs->known; program; program = program->hh.next)
        cobra_binary_release(program->binary);
    HASH_CLEAR(hh, programs->known);
    cobra_pool_clear(&programs->pool);
}
