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

/* Runs cobra-cc in the working directory, at low priority. NULL follows the last argument. It is
 * ended if it outlasts the session's limit, the host or the caller. The error gives its first
 * complaint. */
bool cobra_run_compiler(cobra_relink_session *session, char *const *arguments, cobra_error *error);

/* The CPU time of all compilers so far. */
uint64_t cobra_compilers_time_ns(void);

#endif
