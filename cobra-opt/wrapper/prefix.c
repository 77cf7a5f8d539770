#include "cobra-opt/wrapper/prefix.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

static void drop_last_name(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

bool cobra_find_prefix(char prefix[PATH_MAX], cobra_error *error) {
    if (!realpath("/proc/self/exe", prefix))
        return cobra_fail(error, "/proc/self/exe: %s; is /proc mounted?", strerror(errno));
    drop_last_name(prefix);
    drop_last_name(prefix);
    return true;
}

bool cobra_prefix_has(const char *prefix, const char *file, cobra_error *error) {
    char *path = concat(prefix, "/", file, NULL);
    bool ok = access(path, R_OK) == 0 ||
              cobra_fail(error, "%s: %s; install COBRA again, and move its tree only as a whole",
                         path, strerror(errno));
    free(path);
    return ok;
}

bool cobra_check_prefix(const char *prefix, cobra_error *error) {
    static const char *const files[] = {"bin/cobra-clang", "bin/cobra-clang++", COBRA_PLUGIN_FILE,
                                        COBRA_RUNTIME_FILE, "include/cobra/cobra.h"};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        if (!cobra_prefix_has(prefix, files[i], error))
            return false;
    return true;
}
