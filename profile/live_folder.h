/* Reads the folder that instrumented programs write, even while they run. */
#ifndef COBRA_PROFILE_LIVE_FOLDER_H
#define COBRA_PROFILE_LIVE_FOLDER_H

#include "profile/profile.h"

/* Adds `weight` times the folder at `path` and its subfolders. The message names the file. */
bool cobra_live_folder_add(cobra_profile *profile, const char *path, uint64_t weight,
                           cobra_error *error);

#endif
