#include "cobra-opt/optimize/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#include "cobra-opt/wrapper/compile_log.h"
#include "cobra-opt/wrapper/prefix.h"

bool cobra_set_variable(const char *name, const char *value, cobra_error *error) {
    return setenv(name, value, true) == 0 || cobra_out_of_memory(error);
}

/* Exports `value`, and frees it. */
static bool export_new(const char *name, char *value, cobra_error *error) {
    bool ok = cobra_set_variable(name, value, error);
    free(value);
    return ok;
}

static const char *value_or(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value ? value : fallback;
}

static bool needs_quoting(const char *path) {
    for (; *path; path++)
        if (!isalnum((unsigned char)*path) && !strchr("/._+-", *path))
            return true;
    return false;
}

static bool export_compiler(const char *variable, const char *folder, const char *name,
                            cobra_error *error) {
    /* Many Makefiles assign CC. Only an assignment in MAKEFLAGS overrides that, at every depth. */
    char *make_flags = concat(value_or("MAKEFLAGS", ""), " ", variable, "=", folder, name, NULL);
    return export_new("MAKEFLAGS", make_flags, error) &&
           export_new(variable, concat(folder, name, NULL), error);
}

static bool export_compilers(const char *prefix, cobra_error *error) {
    char *folder = concat(prefix, "/bin/", NULL);
    bool ok = true;
    if (needs_quoting(folder)) {
        /* No quoting of $CC suits make, the shell and CMake alike, so let PATH hold the folder. */
        ok =
            export_new("PATH", concat(folder, ":", value_or("PATH", "/usr/bin:/bin"), NULL), error);
        folder[0] = '\0';
    }
    ok = ok && export_compiler("CC", folder, "cobra-clang", error) &&
         export_compiler("CXX", folder, "cobra-clang++", error);
    free(folder);
    return ok;
}

/* For LTO, Meson and CPython look for llvm-ar on PATH, where it may be missing or too old. */
static bool export_archiver(cobra_error *error) {
    return cobra_set_variable("AR", value_or("AR", COBRA_LLVM_AR), error) &&
           cobra_set_variable("LLVM_AR", value_or("LLVM_AR", COBRA_LLVM_AR), error);
}

/* In these two modes ccache answers without running the wrappers, which show it the digest. */
static bool make_ccache_ask(cobra_error *error) {
    unsetenv("CCACHE_DIRECT");
    unsetenv("CCACHE_DEPEND");
    return cobra_set_variable("CCACHE_NODIRECT", "1", error) &&
           cobra_set_variable("CCACHE_NODEPEND", "1", error);
}

bool cobra_export_toolchain(const char *compile_log, const char *counts, cobra_error *error) {
    char prefix[PATH_MAX];
    return cobra_find_prefix(prefix, error) && cobra_check_prefix(prefix, error) &&
           export_compilers(prefix, error) && export_archiver(error) &&
           cobra_set_variable(COBRA_COMPILE_LOG_VARIABLE, compile_log, error) &&
           cobra_set_variable("COBRA_PROFILE", counts, error) && make_ccache_ask(error);
}

static void print_assignment(FILE *stream, const char *name) {
    char *value = cobra_word_quote(value_or(name, ""));
    fprintf(stream, " %s=%s", name, value);
    free(value);
}

void cobra_print_exports(FILE *stream) {
    fputs("export", stream);
    print_assignment(stream, "COBRA_FLAGS");
    if (value_or("CC", "")[0] != '/')
        print_assignment(stream, "PATH");
    print_assignment(stream, "CC");
    print_assignment(stream, "CXX");
    fputs("; export MAKEFLAGS=\"$MAKEFLAGS CC=$CC CXX=$CXX\" CCACHE_NODEPEND=1", stream);
}
