#include "support/live_thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATH_SIZE = 64 };

int cobra_proc_open(pid_t pid) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The link goes with the thread's memory. Another user's is refused, and is taken to be there. */
static bool has_memory(int proc, pid_t thread) {
    char path[PATH_SIZE], first;
    snprintf(path, sizeof path, "task/%d/exe", thread);
    return readlinkat(proc, path, &first, 1) > 0 || (errno != ENOENT && errno != ESRCH);
}

pid_t cobra_proc_live_thread(int proc) {
    int folder = openat(proc, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *threads = folder < 0 ? NULL : fdopendir(folder);
    if (!threads)
        return 0;
    pid_t found = 0;
    for (const struct dirent *entry; !found && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        found = thread && has_memory(proc, thread) ? thread : 0;
    }
    closedir(threads);
    return found;
}

pid_t cobra_live_thread(pid_t pid) {
    int proc = cobra_proc_open(pid);
    if (proc < 0)
        return 0;
    pid_t thread = cobra_proc_live_thread(proc);
    close(proc);
    return thread;
}
