#include "support/replace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The functions here return 0 or an errno. */

static int write_all(int descriptor, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int close_after(int descriptor, int failure) {
    return close(descriptor) && !failure ? errno : failure;
}

static int write_in_place(const char *path, const void *bytes, size_t size) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return descriptor < 0 ? errno : close_after(descriptor, write_all(descriptor, bytes, size));
}

/* mkstemp would do, but for the permissions: a new file must get those that the umask leaves. */
static int name_temporary(const char *path, char name[PATH_MAX]) {
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, 0) < 0)
        return errno;
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    int length = snprintf(name, PATH_MAX, "%.*s.cobra-%" PRIx64 ".new", folder_length, path, nonce);
    return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

static int write_and_rename(const char *path, const struct stat *old, const void *bytes,
                            size_t size, bool is_durable) {
    char temporary[PATH_MAX];
    int failure = name_temporary(path, temporary);
    if (failure)
        return failure;
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0)
        return errno;
    if (old)
        fchmod(descriptor, old->st_mode & ACCESSPERMS); /* some file systems have no modes */
    failure = write_all(descriptor, bytes, size);
    if (!failure && is_durable && fsync(descriptor))
        failure = errno;
    failure = close_after(descriptor, failure);
    if (!failure && rename(temporary, path))
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}

/* A signal waits until the temporary file is gone. */
static int replace(const char *path, const struct stat *old, const void *bytes, size_t size,
                   bool is_durable) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = write_and_rename(path, old, bytes, size, is_durable);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static bool check(int failure, const char *path, cobra_error *error) {
    return !failure || cobra_fail(error, "%s: cannot write it: %s", path, strerror(failure));
}

bool cobra_replace_file(const char *path, const void *bytes, size_t size, cobra_error *error) {
    struct stat old;
    char target[PATH_MAX];
    int failure;
    if (stat(path, &old))
        failure = replace(path, NULL, bytes, size, true);
    else if (!S_ISREG(old.st_mode))
        failure = write_in_place(path, bytes, size);
    else
        failure = realpath(path, target) ? replace(target, &old, bytes, size, true) : errno;
    return check(failure, path, error);
}

bool cobra_swap_file(const char *path, const void *bytes, size_t size, cobra_error *error) {
    return check(replace(path, NULL, bytes, size, false), path, error);
}
