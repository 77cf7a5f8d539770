/* Reads inputs apart from each other, and then adds them up. */
#ifndef COBRA_PROFILE_PARTS_H
#define COBRA_PROFILE_PARTS_H

#include "profile/profile.h"

typedef struct {
    const char *path;
    uint64_t weight;
} cobra_weighted_input;

/* As cobra_profile_add does for each, in up to `jobs` threads. The result is the same with any. */
bool cobra_profile_add_all(cobra_profile *profile, const cobra_weighted_input *inputs, size_t count,
                           size_t jobs, cobra_error *error);

/* Adds a part that was made from `profile`, and whose observations have not been asked for. */
bool cobra_profile_absorb(cobra_profile *profile, cobra_profile *part, cobra_error *error);

#endif
