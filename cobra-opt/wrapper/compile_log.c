#include "cobra-opt/wrapper/compile_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    size_t source_count;
    cobra_mode mode;
    uint8_t optimises, has_plugin;
    uint16_t effects;
} record;

static bool fail(const char *path, cobra_error *error) {
    return cobra_fail(error, "%s: cannot use the list of compiled files: %s", path,
                      strerror(errno));
}

static bool append(const char *path, record entry, cobra_error *error) {
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) /* A build server may outlive the cobra-opt that was listening. */
        return errno == ENOENT || fail(path, error);
    bool ok = write(file, &entry, sizeof entry) == sizeof entry || fail(path, error);
    close(file);
    return ok;
}

bool cobra_compile_log_add(const char *path, cobra_mode mode, const cobra_job *job,
                           cobra_error *error) {
    return job->source_count == 0 ||
           append(path, (record){job->source_count, mode, job->optimises, job->has_plugin, 0},
                  error);
}

void cobra_compile_log_note(cobra_effect effect) {
    const char *path = getenv(COBRA_COMPILE_LOG_VARIABLE);
    cobra_error ignored; /* A log that cannot be written fails the compiles. */
    if (path)
        append(path, (record){.effects = (uint16_t)effect}, &ignored);
}

bool cobra_compile_log_reset(const char *path, cobra_error *error) {
    int file = creat(path, S_IRUSR | S_IWUSR);
    return (file >= 0 && close(file) == 0) || fail(path, error);
}

bool cobra_compile_log_read(const char *path, cobra_mode mode, cobra_compile_tally *tally,
                            cobra_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(path, error);
    *tally = (cobra_compile_tally){0};
    record entry;
    while (fread(&entry, sizeof entry, 1, file) == 1) {
        tally->effects |= entry.effects;
        tally->compiled += entry.source_count;
        tally->optimised += entry.optimises ? entry.source_count : 0;
        tally->in_other_mode += entry.mode != mode || entry.has_plugin ? entry.source_count : 0;
    }
    fclose(file);
    return true;
}
