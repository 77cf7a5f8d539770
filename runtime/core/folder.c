#include "runtime/core/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "runtime/core/text.h"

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
    status.st_mode = status.st_uid = 0;
    COBRA_OS(SYS_newfstatat, parent, name, &status, AT_SYMLINK_NOFOLLOW);
    if (!S_ISLNK(status.st_mode))
        return -ENOTDIR;
    if (status.st_uid != 0 && status.st_uid != (uid_t)COBRA_OS(SYS_geteuid))
        return -ELOOP;
    return (int)COBRA_OS(SYS_openat, parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int open_child(int parent, const char *name) {
    int child = cobra_os_open(parent, name, O_PATH | O_DIRECTORY);
    if (child == -ENOENT) {
        int made = (int)COBRA_OS(SYS_mkdirat, parent, name, 0777);
        child = made && made != -EEXIST ? made : cobra_os_open(parent, name, O_PATH | O_DIRECTORY);
    }
    return child == -ENOTDIR || child == -ELOOP ? open_link(parent, name) : child;
}

/* Takes `path` apart in place. */
static int open_each_part(char *path) {
    int folder = cobra_os_open(AT_FDCWD, *path == '/' ? "/" : ".", O_PATH | O_DIRECTORY);
    while (*path && folder >= 0) {
        char *name = path;
        while (*path && *path != '/')
            path++;
        if (*path)
            *path++ = '\0';
        if (*name) {
            int child = open_child(folder, name);
            COBRA_OS(SYS_close, folder);
            folder = child;
        }
    }
    return folder;
}

int cobra_folder_open(cobra_process *process, const char *pattern) {
    if (!cobra_os_same_file(process->root, cobra_os_file_id(AT_FDCWD, "/")))
        return -EXDEV;
    bool is_relative = pattern[0] != '/';
    if (is_relative && !process->start_folder)
        return -ENOENT;
    bool has_moved = is_relative && !is_at_start(process);
    cobra_text path = cobra_text_in(process->path, sizeof process->path);
    if (has_moved) {
        cobra_text_add(&path, process->start_folder);
        cobra_text_add_char(&path, '/');
    }
    add_expanded(&path, pattern, process->pid);
    return path.overflowed ? -ENAMETOOLONG : open_each_part(path.start);
}
