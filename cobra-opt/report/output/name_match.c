#include "cobra-opt/report/output/name_match.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/output/safe_text.h"

/* A C++ name is full of what a glob takes for wildcards, so it may also be given as it is. */
static bool matches(const char *glob, const char *name) {
    return !strcmp(glob, name) || !fnmatch(glob, name, 0);
}

bool cobra_name_matches(const char *linker_name, const char *const *globs, size_t glob_count) {
    if (!glob_count)
        return true;
    char *name = cobra_demangle(linker_name);
    char *bare_name = cobra_demangle_bare(linker_name);
    bool found = false;
    for (size_t i = 0; i < glob_count && !found; i++)
        found = matches(globs[i], name) || matches(globs[i], bare_name) ||
                matches(globs[i], linker_name);
    free(name);
    free(bare_name);
    return found;
}
