#include "runtime/memory/sums.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "runtime/core/folder.h"
#include "runtime/core/text.h"
#include "runtime/core/warning.h"

enum {
    FEWEST_CELLS = 1 << 13,
    DESCRIPTION_BYTES_PER_CELL = 4, /* so that the table grows with the code */
    MOST_PROBES = 32,
    MOST_FILES = 4096, /* processes that run at once */
    MOST_CACHES = 8,   /* that the kernel lists for a core */
    NAME_SIZE = 64,
};

static bool holds(const cobra_memory_cell *cell, const cobra_fact *fact) {
    return cell->unit == fact->unit && cell->index == fact->index && cell->detail == fact->detail;
}

bool cobra_sums_add(const cobra_sums *sums, const cobra_fact *fact) {
    uint64_t hash = cobra_key_add(fact->unit, (uint64_t)fact->kind << 32 | fact->index);
    hash = cobra_key_add(cobra_key_add(hash, fact->detail), 0);
    for (uint64_t probe = 0, at = hash >> 32; probe < MOST_PROBES; at += ++probe) {
        cobra_memory_cell *cell = &sums->cells[at & (sums->cell_count - 1)];
        uint32_t kind = __atomic_load_n(&cell->kind, __ATOMIC_ACQUIRE);
        if (kind == COBRA_CELL_FREE &&
            __atomic_compare_exchange_n(&cell->kind, &kind, COBRA_CELL_UNFINISHED, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
            cell->unit = fact->unit;
            cell->index = fact->index;
            cell->detail = fact->detail;
            __atomic_store_n(&cell->kind, kind = fact->kind, __ATOMIC_RELEASE);
        }
        if (kind == fact->kind && holds(cell, fact)) {
            __atomic_fetch_add(&cell->count, fact->count, __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

static void add_global(const cobra_sums *sums, uint32_t kind, uint64_t detail, uint64_t count) {
    cobra_sums_add(sums, &(cobra_fact){0, kind, 0, detail, count});
}

void cobra_sums_count(const cobra_sums *sums, uint32_t kind) {
    add_global(sums, kind, COBRA_SOURCE_MODEL, 1);
}

/* The kernel writes it as "32768K". */
static uint64_t read_cache_size(int cache) {
    char buffer[NAME_SIZE];
    cobra_text path = cobra_text_in(buffer, sizeof buffer);
    cobra_text_add(&path, "/sys/devices/system/cpu/cpu0/cache/index");
    cobra_text_add_number(&path, (uint64_t)cache);
    cobra_text_add(&path, "/size");
    int fd = cobra_os_open(AT_FDCWD, buffer, O_RDONLY);
    if (fd < 0)
        return 0;
    long length = COBRA_OS(SYS_read, fd, buffer, sizeof buffer);
    COBRA_OS(SYS_close, fd);
    uint64_t kilobytes = 0;
    for (long i = 0; i < length && buffer[i] >= '0' && buffer[i] <= '9'; i++)
        kilobytes = kilobytes * 10 + (uint64_t)(buffer[i] - '0');
    return kilobytes << 10;
}

/* Also takes the cells that must be there when the table is full. */
static void begin_run(const cobra_sums *sums) {
    uint64_t largest = 0;
    for (int cache = 0; cache < MOST_CACHES; cache++) {
        uint64_t size = read_cache_size(cache);
        largest = size > largest ? size : largest;
    }
    add_global(sums, COBRA_FACT_CACHE_SIZE, largest, largest != 0);
    add_global(sums, COBRA_FACT_SAMPLES, COBRA_SOURCE_MODEL, 0);
    add_global(sums, COBRA_FACT_LOST_SAMPLES, COBRA_SOURCE_MODEL, 0);
    add_global(sums, COBRA_FACT_ACCESSES, 0, 0);
    for (uint32_t bucket = 0; bucket < COBRA_REUSE_BUCKETS; bucket++)
        add_global(sums, COBRA_FACT_REUSE, bucket, 0);
}

/* A second name would be a planted link, and another's file could be cut under us. */
static bool take(int fd, size_t size) {
    struct stat status;
    status.st_mode = status.st_uid = status.st_size = status.st_nlink = 0;
    uint64_t magic = 0;
    if (COBRA_OS(SYS_flock, fd, LOCK_EX | LOCK_NB))
        return false;
    COBRA_OS(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH);
    if (!S_ISREG(status.st_mode) || status.st_nlink != 1 ||
        status.st_uid != (uid_t)COBRA_OS(SYS_geteuid))
        return false;
    COBRA_OS(SYS_pread64, fd, &magic, sizeof magic, 0);
    return magic ? magic == COBRA_MEMORY_MAGIC && (size_t)status.st_size == size
                 : (size_t)status.st_size <= size;
}

/* Returns a descriptor or a negated error number. */
static int claim(int folder, uint64_t key, size_t size) {
    for (uint64_t number = 0; number < MOST_FILES; number++) {
        char buffer[NAME_SIZE];
        cobra_text name = cobra_text_in(buffer, sizeof buffer);
        cobra_text_add_hex(&name, key);
        cobra_text_add_char(&name, '-');
        cobra_text_add_number(&name, number);
        cobra_text_add(&name, COBRA_MEMORY_SUFFIX);
        int fd = cobra_os_open(folder, buffer, O_RDWR | O_CREAT);
        if (fd < 0 ? !cobra_os_file_id(folder, buffer).inode : take(fd, size))
            return fd;
        if (fd >= 0)
            COBRA_OS(SYS_close, fd);
    }
    return -EMFILE;
}

/* Without this a full disk would be a SIGBUS in the host. The bytes that it writes, where nothing
 * better is supported, are the top ones of counts, which are zero. */
static long reserve_space(int fd, size_t size) {
    enum { DISK_BLOCK = 512 };
    long failure = cobra_os_check_file_size(size);
    if (failure || (failure = COBRA_OS(SYS_fallocate, fd, 0, 0, size)) != -EOPNOTSUPP)
        return failure;
    failure = 0;
    for (long last = (long)size - 1; last > 0 && !failure; last -= DISK_BLOCK)
        failure = cobra_os_write(fd, "", 1, (uint64_t)last);
    return failure;
}

static cobra_memory_header *map_file(cobra_process *process, const cobra_image *image,
                                     size_t size) {
    int folder = cobra_folder_open(process, image->folder);
    int fd = folder < 0 ? folder : claim(folder, image->key, size);
    long failure = fd < 0 ? fd : reserve_space(fd, size);
    void *file = failure ? NULL : cobra_os_map(NULL, size, PROT_READ | PROT_WRITE, fd);
    if (fd >= 0)
        COBRA_OS(SYS_close, fd);
    if (folder >= 0)
        COBRA_OS(SYS_close, folder);
    if (!file)
        cobra_warn_unwritable(process, image->folder, failure ? failure : -ENOMEM,
                              "this run's memory model is not kept");
    return file;
}

cobra_sums *cobra_sums_open(cobra_process *process, const cobra_image *image) {
    uint64_t count = FEWEST_CELLS;
    while (count < COBRA_MOST_MEMORY_CELLS &&
           count * DESCRIPTION_BYTES_PER_CELL < image->units_size)
        count *= 2;
    cobra_memory_header *header =
        map_file(process, image, sizeof *header + count * sizeof(cobra_memory_cell));
    if (!header)
        return NULL;
    header->file.major = COBRA_FORMAT_MAJOR;
    header->file.minor = COBRA_FORMAT_MINOR;
    header->cell_count = count;
    __atomic_store_n(&header->file.magic, COBRA_MEMORY_MAGIC, __ATOMIC_RELEASE);
    cobra_sums *sums = cobra_process_allocate(process, sizeof *sums);
    *sums = (cobra_sums){NULL, image, (cobra_memory_cell *)(header + 1), count};
    begin_run(sums);
    return sums;
}
