#include "cobra-opt/optimize/configured_tree.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <json-c/json.h>
#include <libiberty/libiberty.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/wrapper/prefix.h"
#include "support/words.h"

#define SWITCH_ADVICE                                                                              \
    "%1$s was configured for another compiler, and keeps to it. To change that, and keep the "     \
    "options, run once:\n"

/* What a command of the advice is made of, quoted for the shell. */
typedef struct {
    const char *folder;
    const char *path;      /* an assignment of PATH and a space, or nothing */
    const char *compilers; /* assignments of CC and CXX */
} phrases;

/* Returns false if `folder` is not of its kind. */
typedef bool adviser(const char *folder, const phrases *say);

/* The rest of the first line that begins with `start` and holds `part`, or NULL. Free it. */
static char *find_line(const char *folder, const char *name, const char *start, const char *part) {
    char *path = concat(folder, "/", name, NULL), *line = NULL, *rest = NULL;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return NULL;
    for (size_t capacity = 0; !rest && getline(&line, &capacity, file) > 0;)
        if (cobra_starts_with(line, start) && strstr(line, part))
            rest = xstrndup(line + strlen(start), strcspn(line + strlen(start), "\r\n"));
    free(line);
    fclose(file);
    return rest;
}

static bool has_line(const char *folder, const char *name, const char *start, const char *part) {
    char *rest = find_line(folder, name, start, part);
    bool found = rest != NULL;
    free(rest);
    return found;
}

static bool names_wrapper(const char *folder, const char *name, const char *start) {
    return has_line(folder, name, start, "cobra-clang") ||
           has_line(folder, name, start, "cobra-cc") || has_line(folder, name, start, "cobra-c++");
}

static char *quote_cache_entry(const char *folder, const char *start) {
    char *value = find_line(folder, "CMakeCache.txt", start, "");
    char *quoted = value ? cobra_word_quote(value) : NULL;
    free(value);
    return quoted;
}

/* Giving CMake another compiler would drop the folder's options. This drops only what it has found
 * out about the old one. */
static bool advise_on_cmake(const char *folder, const phrases *say) {
    char *source = quote_cache_entry(folder, "CMAKE_HOME_DIRECTORY:INTERNAL=");
    char *generator = quote_cache_entry(folder, "CMAKE_GENERATOR:INTERNAL=");
    bool found = source && generator;
    if (found && !names_wrapper(folder, "CMakeCache.txt", "CMAKE_C"))
        cobra_note(SWITCH_ADVICE
                   "  sed -i -E "
                   "'/^\\/\\/|:INTERNAL=|^CMAKE_C(XX)?_COMPILER(_AR|_RANLIB|_CLANG_SCAN_DEPS)?:/d' "
                   "%1$s/CMakeCache.txt\n"
                   "  rm -r %1$s/CMakeFiles\n"
                   "  %2$s%3$s cmake -S %4$s -B %1$s -G %5$s",
                   say->folder, say->path, say->compilers, source, generator);
    if (found)
        cobra_note("give this to --build: cmake --build %s --clean-first", say->folder);
    free(source);
    free(generator);
    return found;
}

static char *quote_meson_source(const char *folder) {
    char *path = concat(folder, "/meson-info/meson-info.json", NULL), *quoted = NULL;
    json_object *info = json_object_from_file(path), *source;
    if (info && json_pointer_get(info, "/directories/source", &source) == 0 && source)
        quoted = cobra_word_quote(json_object_get_string(source));
    json_object_put(info);
    free(path);
    return quoted;
}

static bool advise_on_meson(const char *folder, const phrases *say) {
    char *source = quote_meson_source(folder);
    if (!source)
        return false;
    if (!names_wrapper(folder, "build.ninja", " command = "))
        cobra_note(SWITCH_ADVICE "  %2$s%3$s meson setup --wipe %1$s %4$s", say->folder, say->path,
                   say->compilers, source);
    cobra_note("give this to --build: ninja -C %1$s clean && ninja -C %1$s", say->folder);
    free(source);
    return true;
}

static bool advise_on_generator(const char *folder, const phrases *say) {
    return advise_on_cmake(folder, say) || advise_on_meson(folder, say);
}

static bool advise_on_libtool(const char *folder, const phrases *say) {
    char *source = find_line(folder, "config.status", "srcdir=", ""); /* comes quoted */
    bool found = source && has_line(folder, "libtool", "CC=", "");
    if (found && !names_wrapper(folder, "libtool", "CC="))
        cobra_note("libtool in " SWITCH_ADVICE
                   "  (cd %1$s && eval \"set -- $(./config.status --config)\" && "
                   "%2$s%4$s/configure \"$@\" %3$s)",
                   say->folder, say->path, say->compilers, source);
    free(source);
    return found;
}

/* If the wrappers have bare names, that is because only PATH can hold their folder. */
static char *assign_path(void) {
    char prefix[PATH_MAX];
    cobra_error ignored;
    const char *compiler = getenv("CC");
    if ((compiler && *compiler == '/') || !cobra_find_prefix(prefix, &ignored))
        return xstrdup("");
    char *quoted = cobra_word_quote(prefix);
    return reconcat(quoted, "PATH=", quoted, "/bin:$PATH ", NULL);
}

static bool ask(adviser *advise, const char *folder) {
    char *quoted = cobra_word_quote(folder), *path = assign_path();
    char *compilers = concat("CC=", getenv("CC"), " CXX=", getenv("CXX"), NULL);
    bool found = advise(folder, &(phrases){quoted, path, compilers});
    free(quoted);
    free(path);
    free(compilers);
    return found;
}

/* Tries the folders that the command names, then this one, then all those in it. */
static void ask_of_likely_folders(adviser *advise, const char *command) {
    cobra_words words = {0};
    cobra_words_split(&words, command);
    cobra_words_add(&words, ".");
    bool found = false;
    for (size_t i = 0; i < words.count && !found; i++)
        found = ask(advise, words.items[i]);
    cobra_words_free(&words);
    glob_t nearby;
    if (found || glob("*", GLOB_ONLYDIR, NULL, &nearby) != 0)
        return;
    for (size_t i = 0; i < nearby.gl_pathc; i++)
        ask(advise, nearby.gl_pathv[i]);
    globfree(&nearby);
}

void cobra_advise_on_idle_build(const char *build_command) {
    ask_of_likely_folders(advise_on_generator, build_command);
}

void cobra_advise_on_failed_build(const char *build_command) {
    ask_of_likely_folders(advise_on_libtool, build_command);
}
