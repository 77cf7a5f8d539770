#include "cobra-opt/wrapper/dependency.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <xxhash.h>

/* Clang escapes only a space, # and $, and turns any backslash that we add into a slash. */
static bool is_misread(const char *path) {
    for (const char *at = path; *at; at++)
        if (ISCNTRL(*at) || strchr(":;=%|*?[]()<>&^`'\"\\", *at))
            return true;
    return *path == '~';
}

static void add_entry(cobra_words *command, const char *path) {
    cobra_words_add(command, "-Xclang");
    cobra_words_format(command, "-fdepfile-entry=%s", path);
}

bool cobra_add_dependency(cobra_words *command, const char *path, const cobra_job *job,
                          cobra_error *error) {
    if (!is_misread(path)) {
        add_entry(command, path);
        return true;
    }
    if (!job->lists_dependencies)
        return true;
    /* What `cobra-opt flags` prints, having no words of its own, may be used in another folder. */
    char *folder = job->rest.count ? NULL : get_current_dir_name();
    char *link =
        xasprintf("%s/.cobra-link-%016" PRIx64, folder && !is_misread(folder) ? folder : ".",
                  (uint64_t)XXH3_64bits(path, strlen(path)));
    bool ok = symlink(path, link) == 0 || errno == EEXIST ||
              cobra_fail(error,
                         "%s: a dependency file cannot hold this name, and the link %s cannot be "
                         "made: %s; rename the profile",
                         path, link, strerror(errno));
    add_entry(command, link);
    free(link);
    free(folder);
    return ok;
}
