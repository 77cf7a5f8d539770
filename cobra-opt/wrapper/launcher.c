#include "cobra-opt/wrapper/launcher.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

static const struct {
    const char *name; /* how the program's name starts */
    cobra_launcher kind;
} launchers[] = {
    {"ccache", COBRA_LAUNCHER_CACHE},   {"sccache", COBRA_LAUNCHER_CACHE},
    {"distccd", COBRA_LAUNCHER_SERVER}, {"distcc", COBRA_LAUNCHER_CLIENT},
    {"icecc", COBRA_LAUNCHER_ICECC},
};

static cobra_launcher launcher_named(const char *path) {
    for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
        if (cobra_starts_with(lbasename(path), launchers[i].name))
            return launchers[i].kind;
    return COBRA_LAUNCHER_NONE;
}

static cobra_words parent_command(void) {
    char path[sizeof "/proc/-2147483648/cmdline"], *word = NULL;
    snprintf(path, sizeof path, "/proc/%d/cmdline", getppid());
    cobra_words words = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return words;
    for (size_t capacity = 0; getdelim(&word, &capacity, '\0', file) > 0;)
        cobra_words_add(&words, word);
    free(word);
    fclose(file);
    return words;
}

cobra_launcher cobra_find_launcher(const cobra_job *job) {
    if (job->links)
        return COBRA_LAUNCHER_NONE;
    char link[sizeof "/proc/-2147483648/exe"], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", getppid());
    /* A launcher may pose as the compiler, but a server that has changed its user hides the link.
     */
    bool has_link = readlink(link, program, sizeof program - 1) > 0;
    if (has_link && launcher_named(program) == COBRA_LAUNCHER_NONE)
        return COBRA_LAUNCHER_NONE;
    cobra_words command = parent_command();
    cobra_launcher found = launcher_named(has_link || !command.count ? program : command.items[0]);
    if (cobra_words_has(&command, "-E"))
        found = COBRA_LAUNCHER_NONE;
    cobra_words_free(&command);
    return found;
}
