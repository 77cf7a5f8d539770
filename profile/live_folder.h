/* Reads the folder that instrumented programs write, even while they run. */
#ifndef COBRA_PROFILE_LIVE_FOLDER_H
#define COBRA_PROFILE_LIVE_FOLDER_H

#include "profile/profile.h"

/* Adds `weight` times the folder at `path` and its subfolders. The message names the file. */
bool cobra_live_folder_add(cobra_profile *profile, const char *path, uint64_t weight,
                           cobra_error *error);

/* Whether a file of this name holds blocks. */
bool cobra_is_block_name(const char *name);

/* The blocks of one process: those in the files that it has mapped, but for others' spare ones. */
typedef struct {
    char *names; /* an argz vector */
    size_t size;
    uint32_t pid;
} cobra_block_choice;

/* A new profile with the counts of those blocks alone. Earlier runs may have used them too. */
cobra_profile *cobra_live_blocks_read(const char *path, const cobra_block_choice *choice,
                                      cobra_error *error);

#endif
