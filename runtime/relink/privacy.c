#include "runtime/relink/privacy.h"

#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool keeps_its_entries(const char *path) {
    struct stat status;
    return !lstat(path, &status) && S_ISDIR(status.st_mode) &&
           (status.st_uid == 0 || status.st_uid == geteuid()) &&
           (!(status.st_mode & (S_IWGRP | S_IWOTH)) || status.st_mode & S_ISVTX);
}

bool cobra_is_private_folder(const char *path) {
    struct stat status;
    char above[PATH_MAX];
    if (path[0] != '/' || lstat(path, &status) || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO))
        return false;
    snprintf(above, sizeof above, "%s", path);
    for (char *slash; (slash = strrchr(above, '/')) != above;) {
        *slash = '\0';
        if (!keeps_its_entries(above))
            return false;
    }
    return true;
}

bool cobra_is_own_file(const char *path) {
    struct stat status;
    return !lstat(path, &status) && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}
