/* Compiles a version from the image's bitcode, with the flags of any training or feedback build. */
#ifndef COBRA_OPT_RELINK_COMPILE_BUILD_H
#define COBRA_OPT_RELINK_COMPILE_BUILD_H

#include "cobra-opt/relink/host/loaded_image.h"

typedef struct {
    cobra_region_set selection;
    const char *profile;  /* or NULL, for a version that counts */
    uint64_t training_ns; /* the CPU time that the profile covers */
    bool counts_work[COBRA_MOST_REGIONS];
    const char *prefetch_distance; /* as -fcobra-prefetch-distance takes it, or NULL */
} cobra_recipe;

/* Returns the id of its package, or zero. */
uint64_t cobra_build_version(cobra_loaded_image *loaded, const cobra_recipe *recipe,
                             cobra_error *error);

#endif
