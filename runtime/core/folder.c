#include "runtime/core/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "profile/format/rank_layout.h"
#include "runtime/core/text.h"

/* The umask of a set-user-ID program is its caller's, and cannot be trusted. */
enum { DO_NOT_MAKE = 0, SECURE_MODE = 0755, USUAL_MODE = 0777 };

static void add_host(cobra_text *path) {
    struct utsname names;
    names.nodename[0] = '\0';
    COBRA_OS(SYS_uname, &names);
    cobra_text_add(path, names.nodename);
}

static void add_expanded(cobra_text *path, const char *pattern, int pid) {
    while (*pattern) {
        if (cobra_text_after(pattern, "%p")) {
            cobra_text_add_number(path, (uint64_t)pid);
            pattern += 2;
        } else if (cobra_text_after(pattern, "%h")) {
            add_host(path);
            pattern += 2;
        } else {
            cobra_text_add_char(path, *pattern++);
        }
    }
}

/* If so a relative name will do, and works even where a parent folder is closed to this user. */
static bool is_at_start(cobra_process *process) {
    return COBRA_OS(SYS_getcwd, process->path, sizeof process->path) > 0 &&
           cobra_text_equal(process->path, process->start_folder);
}

/* Follows only a link that this user or the administrator made. */
static int open_link(int parent, const char *name) {
    struct stat status;
    cobra_os_status(parent, name, &status);
    if (!S_ISLNK(status.st_mode))
        return -ENOTDIR;
    if (status.st_uid != 0 && status.st_uid != (uid_t)COBRA_OS(SYS_geteuid))
        return -ELOOP;
    return (int)COBRA_OS(SYS_openat, parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int open_child(int parent, const char *name, int mode) {
    int child = cobra_os_open(parent, name, O_PATH | O_DIRECTORY);
    if (child == -ENOENT && mode != DO_NOT_MAKE) {
        int made = (int)COBRA_OS(SYS_mkdirat, parent, name, mode);
        child = made && made != -EEXIST ? made : cobra_os_open(parent, name, O_PATH | O_DIRECTORY);
    }
    return child == -ENOTDIR || child == -ELOOP ? open_link(parent, name) : child;
}

/* Takes `path` apart in place, and closes `folder`, where it starts. */
static int open_each_part(int folder, char *path, int mode) {
    while (*path && folder >= 0) {
        char *name = path;
        while (*path && *path != '/')
            path++;
        if (*path)
            *path++ = '\0';
        if (*name) {
            int child = open_child(folder, name, mode);
            COBRA_OS(SYS_close, folder);
            folder = child;
        }
    }
    return folder;
}

static int open_root(void) {
    return cobra_os_open(AT_FDCWD, "/", O_PATH | O_DIRECTORY);
}

/* If the host has removed that directory, it stays removed. */
static int open_start(cobra_process *process) {
    if (!process->start_folder)
        return -ENOENT;
    if (is_at_start(process))
        return cobra_os_open(AT_FDCWD, ".", O_PATH | O_DIRECTORY);
    cobra_text path = cobra_text_in(process->path, sizeof process->path);
    cobra_text_add(&path, process->start_folder);
    return open_each_part(open_root(), path.start, DO_NOT_MAKE);
}

int cobra_folder_open(cobra_process *process, const char *pattern) {
    if (!cobra_os_same_file(process->root, cobra_os_file_id(AT_FDCWD, "/")))
        return -EXDEV;
    int start = pattern[0] == '/' ? open_root() : open_start(process);
    if (start < 0)
        return start;
    cobra_text path = cobra_text_in(process->path, sizeof process->path);
    add_expanded(&path, pattern, process->pid);
    if (process->rank) {
        cobra_text_add(&path, "/" COBRA_RANK_PREFIX);
        cobra_text_add(&path, process->rank);
    }
    if (!path.overflowed)
        return open_each_part(start, path.start, process->is_secure ? SECURE_MODE : USUAL_MODE);
    COBRA_OS(SYS_close, start);
    return -ENAMETOOLONG;
}
