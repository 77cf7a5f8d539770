#include "runtime/core/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "runtime/core/text.h"

enum { NAME_SIZE = 64, SMALLEST_DISK_BLOCK = 512 };

#define RENAME_WITHOUT_REPLACING 1

typedef struct {
    const cobra_image *image;
    const char *suffix;
    uint64_t block_count;
    bool is_reserved;
} block_file;

static void name_units(char *name, const cobra_image *image) {
    cobra_text text = cobra_text_in(name, NAME_SIZE);
    cobra_text_add_hex(&text, image->key);
    cobra_text_add(&text, COBRA_UNITS_SUFFIX);
}

static void name_blocks(char *name, const block_file *file, uint32_t number) {
    cobra_text text = cobra_text_in(name, NAME_SIZE);
    cobra_text_add_hex(&text, file->image->key);
    cobra_text_add_char(&text, '-');
    cobra_text_add_number(&text, number);
    cobra_text_add(&text, file->suffix);
}

/* The clock tells apart equal thread ids of different containers. */
static int create_temporary(int folder, char *name) {
    int fd;
    do {
        struct timespec now;
        now.tv_nsec = 0;
        COBRA_OS(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        cobra_text text = cobra_text_in(name, NAME_SIZE);
        cobra_text_add_hex(&text, (uint64_t)COBRA_OS(SYS_gettid) << 32 | (uint64_t)now.tv_nsec);
        cobra_text_add(&text, ".new");
        fd = cobra_os_open(folder, name, O_RDWR | O_CREAT | O_EXCL);
    } while (fd == -EEXIST);
    return fd;
}

static bool find_plain_file(int fd, const char *name, size_t size, struct stat *status) {
    cobra_os_status(fd, name, status);
    return S_ISREG(status->st_mode) && (size_t)status->st_size == size;
}

const cobra_units_header *cobra_files_map_units(int folder, const cobra_image *image) {
    char name[NAME_SIZE];
    struct stat status;
    name_units(name, image);
    int fd = cobra_os_open(folder, name, O_RDONLY);
    if (fd < 0)
        return NULL;
    bool is_whole = find_plain_file(fd, "", image->units_size, &status);
    void *units = is_whole ? cobra_os_map(NULL, image->units_size, PROT_READ, fd) : NULL;
    COBRA_OS(SYS_close, fd);
    return units;
}

long cobra_files_publish_units(int folder, const cobra_image *image) {
    char name[NAME_SIZE], temporary[NAME_SIZE];
    struct stat status;
    name_units(name, image);
    if (find_plain_file(folder, name, image->units_size, &status))
        return 0;
    int fd = create_temporary(folder, temporary);
    if (fd < 0)
        return fd;
    long failure = cobra_os_write(fd, image->units, image->units_size, 0);
    COBRA_OS(SYS_close, fd);
    if (!failure)
        failure = COBRA_OS(SYS_renameat, folder, temporary, folder, name);
    if (failure)
        COBRA_OS(SYS_unlinkat, folder, temporary);
    return failure;
}

void cobra_files_fill_header(cobra_block_header *header, const cobra_image *image,
                             uint64_t block_count) {
    header->file.major = COBRA_FORMAT_MAJOR;
    header->file.minor = COBRA_FORMAT_MINOR;
    header->key = image->key;
    header->block_size = image->block_size;
    header->block_count = block_count;
    __atomic_store_n(&header->file.magic, COBRA_BLOCK_MAGIC, __ATOMIC_RELEASE);
}

static size_t file_size(const block_file *file) {
    return file->block_count * file->image->block_size;
}

/* A second name would be a planted link or a backup, and another's file could be cut under us. */
static bool can_adopt(int fd, const block_file *file) {
    struct stat status;
    cobra_block_header header;
    header.file.magic = header.key = header.file.major = 0;
    if (!find_plain_file(fd, "", file_size(file), &status) || status.st_nlink != 1 ||
        status.st_uid != (uid_t)COBRA_OS(SYS_geteuid) || COBRA_OS(SYS_flock, fd, LOCK_EX | LOCK_NB))
        return false;
    COBRA_OS(SYS_pread64, fd, &header, sizeof header, 0);
    if (header.file.magic != COBRA_BLOCK_MAGIC || header.file.major != COBRA_FORMAT_MAJOR ||
        header.key != file->image->key)
        return false;
    /* A copy of the folder may have left holes. */
    long failure = file->is_reserved ? COBRA_OS(SYS_fallocate, fd, 0, 0, file_size(file)) : 0;
    return !failure || failure == -EOPNOTSUPP;
}

long cobra_files_reserve(int fd, size_t size) {
    long failure = COBRA_OS(SYS_fallocate, fd, 0, 0, size);
    if (failure != -EOPNOTSUPP)
        return failure;
    failure = 0;
    for (size_t end = SMALLEST_DISK_BLOCK; end <= size && !failure; end += SMALLEST_DISK_BLOCK)
        failure = cobra_os_write(fd, "", 1, end - 1);
    return failure;
}

static long lay_out(int fd, const block_file *file) {
    cobra_block_header header;
    header.address = header.run = header.thread = header.owner = 0;
    cobra_files_fill_header(&header, file->image, file->block_count);
    long failure = cobra_os_check_file_size(file_size(file));
    if (!failure)
        failure = file->is_reserved ? cobra_files_reserve(fd, file_size(file))
                                    : COBRA_OS(SYS_ftruncate, fd, file_size(file));
    return failure ? failure : cobra_os_write(fd, &header, sizeof header, 0);
}

static long rename_unless_taken(int folder, const char *from, const char *to) {
    long failure = COBRA_OS(SYS_renameat2, folder, from, folder, to, RENAME_WITHOUT_REPLACING);
    if (failure != -EINVAL && failure != -ENOSYS)
        return failure;
    failure = COBRA_OS(SYS_linkat, folder, from, folder, to); /* NFS has only this way */
    if (!failure)
        COBRA_OS(SYS_unlinkat, folder, from);
    return failure;
}

static int create(int folder, const block_file *file, uint32_t *number) {
    char name[NAME_SIZE], temporary[NAME_SIZE];
    int fd = create_temporary(folder, temporary);
    if (fd < 0)
        return fd;
    COBRA_OS(SYS_flock, fd, LOCK_EX | LOCK_NB);
    long failure = lay_out(fd, file);
    for (bool is_taken = !failure; is_taken; is_taken = failure == -EEXIST) {
        name_blocks(name, file, (*number)++);
        failure = rename_unless_taken(folder, temporary, name);
    }
    if (!failure)
        return fd;
    COBRA_OS(SYS_unlinkat, folder, temporary);
    COBRA_OS(SYS_close, fd);
    return (int)failure;
}

/* Tries the files from `number` on, and leaves it past the one taken. */
static int claim(int folder, const block_file *file, uint32_t *number) {
    char name[NAME_SIZE];
    for (;;) {
        name_blocks(name, file, *number);
        if (!cobra_os_file_id(folder, name).inode)
            return create(folder, file, number);
        ++*number;
        int fd = cobra_os_open(folder, name, O_RDWR);
        if (fd >= 0 && can_adopt(fd, file))
            return fd;
        if (fd >= 0)
            COBRA_OS(SYS_close, fd);
    }
}

int cobra_files_claim_counts(int folder, cobra_image *image, cobra_counts_file *claimed) {
    block_file file = {image, COBRA_COUNTS_SUFFIX, 1, true};
    uint32_t number = image->next_file;
    int fd = claim(folder, &file, &number);
    if (fd >= 0) {
        image->next_file = number;
        claimed->number = number - 1;
        claimed->inode = cobra_os_file_id(fd, "").inode;
    }
    return fd;
}

/* The mapping keeps the inode's number from being used again. */
bool cobra_files_is_gone(int folder, const cobra_image *image, const cobra_counts_file *claimed) {
    block_file file = {image, COBRA_COUNTS_SUFFIX, 1, true};
    char name[NAME_SIZE];
    struct stat status;
    name_blocks(name, &file, claimed->number);
    long failure = cobra_os_status(folder, name, &status);
    return claimed->inode && (failure ? failure == -ENOENT : status.st_ino != claimed->inode);
}

int cobra_files_claim_spare(int folder, const cobra_image *image, uint64_t block_count) {
    block_file file = {image, COBRA_SPARE_SUFFIX, block_count, false};
    uint32_t number = 0;
    return claim(folder, &file, &number);
}
