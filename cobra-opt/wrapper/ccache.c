#include "cobra-opt/wrapper/ccache.h"

#include <unistd.h>

#include <libiberty/libiberty.h>

#include "cobra-opt/wrapper/digest.h"
#include "cobra-opt/wrapper/prefix.h"

#define MARK_FILE "share/cobra/ccache-mark.h"

bool cobra_runs_under_ccache(void) {
    char link[sizeof "/proc/-2147483648/exe"], parent[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", getppid());
    return readlink(link, parent, sizeof parent - 1) > 0 &&
           cobra_starts_with(lbasename(parent), "ccache");
}

bool cobra_show_ccache_digest(cobra_words *command, const cobra_settings *settings,
                              cobra_error *error) {
    char prefix[PATH_MAX];
    cobra_digest digest;
    if (!cobra_find_prefix(prefix, error) || !cobra_digest_settings(&digest, settings, error))
        return false;
    cobra_words_format(command, "-DCOBRA_INTERNAL_DIGEST=\"/dev/null/cobra-%s\"", digest.text);
    /* The driver looks for a precompiled header only at the first -include that it sees. */
    cobra_words_add(command, "-Xclang");
    cobra_words_format(command, "-include%s/" MARK_FILE, prefix);
    return true;
}
