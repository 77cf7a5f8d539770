#include "cobra-opt/optimize/destination.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

#include "cobra-opt/report/output/output.h"

static bool is_replaceable(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT;
    return S_ISREG(status.st_mode) && (status.st_size == 0 || cobra_is_profile_file(path));
}

char *cobra_profile_destination(const char *path, cobra_error *error) {
    const char *name = lbasename(path);
    char *given_folder = xasprintf("%.*s.", (int)(name - path), path);
    char *folder = realpath(given_folder, NULL), *destination = NULL;
    if (!folder || access(folder, W_OK) != 0)
        cobra_fail(error, "%s: cannot write in its folder: %s; choose another with --profile", path,
                   strerror(errno));
    else if (!is_replaceable(path))
        cobra_fail(error,
                   "%s: it exists and is not a profile file, so it will not be replaced; choose "
                   "another name with --profile",
                   path);
    else
        destination = concat(folder, "/", name, NULL);
    free(given_folder);
    free(folder);
    return destination;
}
