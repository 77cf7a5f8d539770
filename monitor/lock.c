#include "monitor/lock.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/format/run_layout.h"
#include "support/input_file.h"

static bool is_on_standard_input(int folder) {
    struct stat given, wanted;
    return !fstat(STDIN_FILENO, &given) &&
           !fstatat(folder, COBRA_MONITOR_LOCK, &wanted, AT_SYMLINK_NOFOLLOW) &&
           given.st_dev == wanted.st_dev && given.st_ino == wanted.st_ino;
}

/* A lock that was passed on and deleted since must not be made again: its folder is going. */
static bool was_deleted(void) {
    struct stat given;
    return !fstat(STDIN_FILENO, &given) && S_ISREG(given.st_mode) && !given.st_nlink &&
           given.st_size <= (off_t)sizeof(uint64_t);
}

/* The count goes on from the last monitor's, which a waiting reader may have seen. */
static bool map_heartbeat(cobra_monitor_lock *lock, const struct stat *status, cobra_error *error) {
    const uint64_t zero = 0;
    if (status->st_size < (off_t)sizeof zero && pwrite(lock->file, &zero, sizeof zero, 0) < 0)
        return cobra_fail_errno(error);
    void *heartbeat = mmap(NULL, sizeof zero, PROT_READ | PROT_WRITE, MAP_SHARED, lock->file, 0);
    lock->heartbeat = heartbeat;
    return heartbeat != MAP_FAILED || cobra_fail_errno(error);
}

bool cobra_monitor_lock_open(cobra_monitor_lock *lock, int folder, cobra_error *error) {
    lock->file = is_on_standard_input(folder) || was_deleted()
                     ? STDIN_FILENO
                     : openat(folder, COBRA_MONITOR_LOCK,
                              O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, DEFFILEMODE);
    struct stat status;
    if (lock->file < 0 || fstat(lock->file, &status)) {
        cobra_fail_errno(error);
        return cobra_blame(error, COBRA_MONITOR_LOCK);
    }
    if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
        return cobra_fail(error,
                          COBRA_MONITOR_LOCK " is not a plain file with one name; delete it");
    return map_heartbeat(lock, &status, error) || cobra_blame(error, COBRA_MONITOR_LOCK);
}

bool cobra_monitor_lock_take(const cobra_monitor_lock *lock) {
    return !fcntl(lock->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
}

void cobra_monitor_lock_release(const cobra_monitor_lock *lock) {
    fcntl(lock->file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool cobra_monitor_lock_is_gone(const cobra_monitor_lock *lock) {
    struct stat status;
    return fstat(lock->file, &status) || !status.st_nlink;
}
