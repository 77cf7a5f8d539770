#include "runtime/core/os.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "support/clock.h"

/* The kernel returns errors in [-4095, -1]. */
#define MAX_ERRNO 4095

/* Whatever the umask: anyone who could cut a mapped file short could crash the program. */
#define FILE_MODE 0644

/* Older headers lack PIDFD_THREAD and PIDFD_GET_IPC_NAMESPACE. */
#define PIDFD_OF_THREAD O_EXCL
#define OPEN_IPC_NAMESPACE _IO(0xFF, 2)

long cobra_os_status(int fd, const char *path, struct stat *status) {
    status->st_dev = status->st_ino = status->st_nlink = 0;
    status->st_mode = status->st_uid = 0;
    status->st_size = 0;
    return COBRA_OS(SYS_newfstatat, fd, path, status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
}

COBRA_OWN_FRAME cobra_file_id cobra_os_file_id(int fd, const char *path) {
    struct stat status;
    cobra_os_status(fd, path, &status);
    return (cobra_file_id){status.st_dev, status.st_ino};
}

bool cobra_os_same_file(cobra_file_id a, cobra_file_id b) {
    return a.inode && a.inode == b.inode && a.device == b.device;
}

/* Btrfs otherwise needs new space for each write, so that none can be reserved. Only an empty file
 * can be told. Other file systems refuse. */
static void write_in_place(int fd) {
    int attributes = 0;
    if (COBRA_OS(SYS_ioctl, fd, FS_IOC_GETFLAGS, &attributes))
        return;
    attributes |= FS_NOCOW_FL;
    COBRA_OS(SYS_ioctl, fd, FS_IOC_SETFLAGS, &attributes);
}

int cobra_os_open(int folder, const char *name, int flags) {
    flags |= O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK;
    int fd = (int)COBRA_OS(SYS_openat, folder, name, flags, FILE_MODE);
    if (fd >= 0 && flags & O_EXCL)
        write_in_place(fd);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    /* A daemon's stray printf must not land in a profile. */
    int moved = (int)COBRA_OS(SYS_fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    COBRA_OS(SYS_close, fd);
    return moved;
}

void *cobra_os_map(void *address, size_t size, int protection, int fd) {
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    long mapped =
        COBRA_OS(SYS_mmap, address, size, protection, flags | (address ? MAP_FIXED : 0), fd);
    return mapped < 0 && mapped >= -MAX_ERRNO ? NULL : (void *)mapped;
}

void *cobra_os_memory(void *address, size_t size) {
    static const char message[] = "cobra: out of memory for the profile's counters\n";
    void *memory = cobra_os_map(address, size, PROT_READ | PROT_WRITE, -1);
    if (memory)
        return memory;
    COBRA_OS(SYS_write, STDERR_FILENO, message, sizeof message - 1);
    __builtin_trap();
}

long cobra_os_check_file_size(uint64_t size) {
    struct rlimit limit;
    limit.rlim_cur = RLIM_INFINITY;
    COBRA_OS(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    return size > limit.rlim_cur ? -EFBIG : 0;
}

long cobra_os_write(int fd, const void *bytes, size_t size, uint64_t offset) {
    long written = cobra_os_check_file_size(offset + size);
    for (size_t done = 0; done < size && written >= 0; done += (size_t)written)
        written =
            COBRA_OS(SYS_pwrite64, fd, (const char *)bytes + done, size - done, offset + done);
    return written < 0 ? written : 0;
}

static long ask_for_lock(int fd, int command, struct flock *lock) {
    lock->l_type = F_WRLCK;
    lock->l_whence = SEEK_SET;
    lock->l_start = lock->l_len = lock->l_pid = 0;
    return COBRA_OS(SYS_fcntl, fd, command, lock);
}

long cobra_os_lock(int fd) {
    struct flock lock;
    return ask_for_lock(fd, F_OFD_SETLK, &lock);
}

bool cobra_os_is_locked(int fd) {
    struct flock lock;
    return !ask_for_lock(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

COBRA_OWN_FRAME uint64_t cobra_os_namespace(const char *link) {
    struct stat status;
    status.st_ino = 0;
    COBRA_OS(SYS_newfstatat, AT_FDCWD, link, &status, 0);
    return status.st_ino;
}

uint64_t cobra_os_ipc_namespace(void) {
    uint64_t number = cobra_os_namespace("/proc/thread-self/ns/ipc");
    long thread = number ? -1 : COBRA_OS(SYS_pidfd_open, COBRA_OS(SYS_gettid), PIDFD_OF_THREAD);
    if (thread < 0)
        return number;
    int space = (int)COBRA_OS(SYS_ioctl, thread, OPEN_IPC_NAMESPACE);
    COBRA_OS(SYS_close, thread);
    if (space >= 0) {
        number = cobra_os_file_id(space, "").inode;
        COBRA_OS(SYS_close, space);
    }
    return number;
}

uint64_t cobra_os_clock_ns(int clock) {
    struct timespec now;
    now.tv_sec = now.tv_nsec = 0;
    COBRA_OS(SYS_clock_gettime, clock, &now);
    return cobra_ns_of(now);
}

bool cobra_os_holds(const void *word, uint32_t value) {
    /* This compares the word, then wakes and moves no waiter. */
    return COBRA_OS(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, value) == 0;
}
