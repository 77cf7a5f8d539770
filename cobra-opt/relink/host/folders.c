#include "cobra-opt/relink/host/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "cobra-opt/relink/host/session.h"
#include "runtime/relink/privacy.h"
#include "support/scratch.h"

#define FOLDER_PREFIX "cobra-relink-"
#define PACKAGE_FOLDER_PREFIX "cobra-build-"

/* The package folders of other builds go when they have been unused for this long. */
enum { PACKAGE_FOLDER_SECONDS = 30 * 24 * 3600 };

void cobra_sweep(const char *folder, const char *pattern, time_t seconds,
                 bool (*keeps)(const char *name, const void *context), const void *context) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        struct stat status;
        cobra_error ignored;
        char *path = concat(folder, "/", entry->d_name, NULL);
        if (!fnmatch(pattern, entry->d_name, FNM_PERIOD) && !lstat(path, &status) &&
            status.st_uid == geteuid() && time(NULL) - status.st_mtime >= seconds &&
            !(keeps && keeps(entry->d_name, context)))
            cobra_scratch_remove(path, &ignored);
        free(path);
    }
    if (entries)
        closedir(entries);
}

static bool has_process(const char *name, const void *unused) {
    (void)unused;
    return !kill((pid_t)strtol(name + strlen(FOLDER_PREFIX), NULL, 10), 0) || errno != ESRCH;
}

static char *make_folder(const cobra_relink_session *session, cobra_error *error) {
    const char *parent = session->temporary[0] ? session->temporary : P_tmpdir;
    cobra_sweep(parent, FOLDER_PREFIX "[1-9]*-??????", COBRA_GRACE_SECONDS, has_process, NULL);
    char *pattern = xasprintf("%s/" FOLDER_PREFIX "%d-XXXXXX", parent, session->host->pid);
    char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!path) {
        cobra_fail(error, "%s: cannot make a folder for the new code: %s", parent, strerror(errno));
    } else if (!cobra_is_private_folder(path)) {
        cobra_fail(error,
                   "%s is not private: other users can replace what is in it; set the "
                   "program's TMPDIR to another folder",
                   parent);
        rmdir(path);
        free(path);
        path = NULL;
    }
    free(pattern);
    return path;
}

bool cobra_enter_folder(cobra_relink_session *session, cobra_error *error) {
    cobra_control_block *control = session->host->control;
    if (!session->folder)
        session->folder = xstrndup(control->folder, sizeof control->folder - 1);
    if (!cobra_is_private_folder(session->folder) ||
        fnmatch("*/" FOLDER_PREFIX "[1-9]*-??????", session->folder, 0)) {
        free(session->folder);
        session->folder = make_folder(session, error);
    }
    if (!session->folder)
        return false;
    snprintf(control->folder, sizeof control->folder, "%s", session->folder);
    return !chdir(session->folder) || cobra_fail(error, "%s: %s", session->folder, strerror(errno));
}

static bool is_loadable(const char *name, const void *unused) {
    (void)unused;
    return !fnmatch("*.so", name, 0);
}

void cobra_leave_folder(const cobra_relink_session *session) {
    if (!session->folder)
        return;
    cobra_sweep(session->folder, "*", 0, is_loadable, NULL);
    rmdir(session->folder);
}

/* The first processor's lines, but for those that change while it runs. */
static uint64_t hash_processor(uint64_t hash) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 1;)
        if (!fnmatch("model*", line, 0) || !fnmatch("cpu family*", line, 0) ||
            !fnmatch("flags*", line, 0))
            hash = XXH3_64bits_withSeed(line, strlen(line), hash);
    free(line);
    if (file)
        fclose(file);
    return hash;
}

static char *make_package_folder(const char *parent, uint64_t key, cobra_error *error) {
    mkdir(parent, S_IRWXU);
    char *real = realpath(parent, NULL);
    char *path = real ? xasprintf("%s/" PACKAGE_FOLDER_PREFIX "%016lx", real, key) : NULL;
    free(real);
    if (!path || (mkdir(path, S_IRWXU) && errno != EEXIST))
        cobra_fail(error, "%s: %s", parent, strerror(errno));
    else if (!cobra_is_private_folder(path))
        cobra_fail(error,
                   "%s is not private: other users can replace what is in it; make it writable "
                   "only by you",
                   parent);
    else if (!utimensat(AT_FDCWD, path, NULL, 0) ||
             cobra_fail(error, "%s: %s", path, strerror(errno)))
        return path;
    free(path);
    return NULL;
}

char *cobra_find_package_folder(cobra_relink_session *session, uint64_t build, cobra_error *error) {
    static const char tools[] = COBRA_VERSION " " COBRA_LLVM_VERSION;
    uint64_t key = hash_processor(XXH3_64bits_withSeed(tools, sizeof tools, build));
    char *package_folder =
        session->cache[0] ? make_package_folder(session->cache, key, error) : NULL;
    if (package_folder) {
        cobra_sweep(session->cache, PACKAGE_FOLDER_PREFIX "????????????????",
                    PACKAGE_FOLDER_SECONDS, NULL, NULL);
        return package_folder;
    }
    if (session->cache[0]) {
        cobra_blame(error, "COBRA_CACHE is not used");
        cobra_relink_log_error(session, error);
        session->cache[0] = '\0';
    }
    return cobra_enter_folder(session, error) ? make_package_folder(session->folder, key, error)
                                              : NULL;
}
