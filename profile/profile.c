#include "profile/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/live_folder.h"
#include "profile/sealed.h"

static bool add_file(cobra_profile *profile, const char *path, uint64_t weight,
                     cobra_error *error) {
    cobra_input_file file;
    if (!cobra_input_open(&file, AT_FDCWD, path, 0, error))
        return false;
    bool ok = cobra_sealed_add(profile, &file, weight, error);
    cobra_input_close(&file);
    return ok;
}

bool cobra_profile_add(cobra_profile *profile, const char *path, uint64_t weight,
                       cobra_error *error) {
    struct stat status;
    if (stat(path, &status))
        return cobra_fail(
            error, "%s: %s%s", path, strerror(errno),
            errno == ENOENT ? "; run a program built with -fcobra-generate to get a profile" : "");
    if (S_ISDIR(status.st_mode))
        return cobra_live_folder_add(profile, path, weight, error);
    return add_file(profile, path, weight, error) || cobra_blame(error, path);
}

cobra_profile *cobra_profile_read(const char *path, cobra_error *error) {
    cobra_profile *profile = cobra_profile_new(error);
    if (profile && cobra_profile_add(profile, path, 1, error))
        return profile;
    cobra_profile_free(profile);
    return NULL;
}
