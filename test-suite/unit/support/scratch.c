#include "test-suite/unit/support/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/pool.h"

#define OPEN_FOLDERS 16

static cobra_pool pool;
static char folder[PATH_MAX];

void require(bool condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "test set-up failed: %s\n", what);
    abort();
}

void *scratch_array(size_t count, size_t size) {
    cobra_error error;
    void *array = cobra_pool_array(&pool, count, size, &error);
    require(array, "memory");
    return array;
}

cobra_buffer scratch_keep(cobra_buffer buffer) {
    require(!buffer.failed, "memory");
    cobra_buffer kept = {.bytes = scratch_array(buffer.size, 1), .size = buffer.size};
    if (buffer.size)
        memcpy(kept.bytes, buffer.bytes, buffer.size);
    free(buffer.bytes);
    return kept;
}

const char *scratch_path(const char *format, ...) {
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/cobra-test-XXXXXX", parent ? parent : P_tmpdir);
        require(mkdtemp(folder), folder);
    }
    char *path = scratch_array(2, PATH_MAX);
    int length = sprintf(path, "%s/", folder);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + length, PATH_MAX, format, arguments);
    va_end(arguments);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int scratch_clear(void **state) {
    (void)state;
    cobra_pool_clear(&pool);
    int failure = folder[0] ? nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) : 0;
    folder[0] = '\0';
    return failure;
}

void write_file(const char *path, const void *bytes, size_t size) {
    remove(path); /* ext4 flushes a file that was truncated and written again */
    FILE *file = fopen(path, "wb");
    require(file && (!size || fwrite(bytes, size, 1, file)) && !fclose(file), path);
}

cobra_buffer read_file(const char *path) {
    struct stat status = {0};
    FILE *file = fopen(path, "rb");
    require(file && !stat(path, &status), path);
    size_t size = (size_t)status.st_size;
    cobra_buffer content = {.bytes = scratch_array(size, 1), .size = size};
    require(fread(content.bytes, 1, size, file) == size && !fclose(file), path);
    return content;
}

void seed_random(uint64_t seed) {
    srand48((long)seed);
}

uint32_t random_below(uint32_t bound) {
    return (uint32_t)(drand48() * bound);
}
