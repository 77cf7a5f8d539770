/* Reads the files of profile/format/memory_layout.h. */
#ifndef COBRA_PROFILE_MEMORY_FILE_H
#define COBRA_PROFILE_MEMORY_FILE_H

#include "profile/profile.h"

/* Adds `weight` times the facts of the file `name` in `folder`, if it is a KEY-N.memory. */
bool cobra_memory_file_add(cobra_profile *profile, int folder, const char *name, uint64_t weight,
                           cobra_error *error);

#endif
