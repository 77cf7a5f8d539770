#include "cobra-opt/wrapper/job.h"

#include <string.h>

#include <libiberty/libiberty.h>

#include "cobra-opt/wrapper/digest.h"

/* Each list below is of words with a space on both sides. */
static const char options_with_value[] =
    " -o -x -I -L -l -D -U -B -F -T -u -e -z -A -G -MF -MT -MQ -MJ -Xclang -Xlinker -Xassembler"
    " -Xpreprocessor -Xanalyzer -Xopenmp-target -Xarch_host -Xarch_device -mllvm -target -arch"
    " -include -include-pch -imacros -isystem -isystem-after -cxx-isystem -idirafter -iquote"
    " -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -isysroot -imultilib -ivfsoverlay"
    " -rpath -resource-dir -working-directory -dumpdir -dependency-file -dependency-dot"
    " -serialize-diagnostics -mthread-model -fdebug-compilation-dir -ccc-gcc-name -ccc-install-dir"
    " --serialize-diagnostics --param --sysroot --config --output --language --include --std"
    " --include-directory --library-directory --define-macro --undefine-macro --for-linker ";
static const char stops_before_code[] =
    " -E -M -MM -fsyntax-only -emit-ast --preprocess --dependencies --user-dependencies"
    " --precompile --analyze ";
static const char stops_before_link[] = " -c -S -r --compile --assemble --emit-static-lib ";
static const char relocatable_link[] = " -r -i -Ur --relocatable ";
static const char folder_maps[] =
    " -ffile-prefix-map -fdebug-prefix-map -ffile-compilation-dir -fdebug-compilation-dir ";
static const char queries[] = " --version --help -help -dumpversion -dumpmachine ";

static const char source_suffixes[] =
    " .c .i .cc .cp .cpp .cxx .c++ .C .CC .CPP .CXX .C++ .ii .cppm .ccm .cxxm .c++m .iim .pcm"
    " .pch .gch .ast .m .mi .mm .M .mii .ll .bc ";
static const char header_suffixes[] = " .h .hh .hpp .hxx .H .iih ";

#ifdef __aarch64__
static const char native_processors[] = " aarch64 arm64 ";
#else
static const char native_processors[] = " x86_64 amd64 ";
#endif

typedef struct {
    cobra_job job;
    const char *language; /* of the last -x, or NULL */
    const char *target;   /* of the last --target, or NULL */
    bool has_narrow_pointers;
    bool has_link_input;
    bool makes_no_code, makes_no_image;
    bool does_nothing; /* it asks a question, or clang will refuse it */
} reader;

static bool lists_part(const char *list, const char *part, size_t length) {
    if (length == 0 || memchr(part, ' ', length))
        return false;
    for (const char *at = list + 1; *at; at = strchr(at, ' ') + 1)
        if (strncmp(at, part, length) == 0 && at[length] == ' ')
            return true;
    return false;
}

static bool lists(const char *list, const char *word) {
    return word && lists_part(list, word, strlen(word));
}

static void read_input(reader *r, const char *path) {
    const char *language = r->language, *suffix = strrchr(path, '.');
    bool is_header = language ? strstr(language, "header") != NULL : lists(header_suffixes, suffix);
    bool is_source = language ? !is_header && !cobra_starts_with(language, "assembler")
                              : lists(source_suffixes, suffix);
    if (is_source) {
        r->job.source_count++;
        r->job.language = language;
        r->job.last_source = r->job.rest.count - 1;
    }
    r->job.preprocesses |= is_source || is_header;
    r->has_link_input |= !is_header;
}

/* `list` is what follows -Wl: options, each after a comma. */
static bool asks_for_relocatable(const char *list) {
    for (; list; list = strchr(list + 1, ','))
        if (lists_part(relocatable_link, list + 1, strcspn(list + 1, ",")))
            return true;
    return false;
}

/* `value` is the next word, if the option takes it. */
static void read_linker_option(reader *r, const char *option, const char *value) {
    if (cobra_starts_with(option, "-l")) {
        r->has_link_input = true;
        r->job.names_libc |= strcmp(value ? value : option + strlen("-l"), "c") == 0;
    } else if (cobra_starts_with(option, "-Wl,")) {
        r->has_link_input = true;
        r->makes_no_image |= asks_for_relocatable(strchr(option, ','));
    } else if (lists(" -Xlinker --for-linker ", option)) {
        r->has_link_input = true;
        r->makes_no_image |= lists(relocatable_link, value);
    }
}

static void read_option(reader *r, const char *option, const char *value) {
    if (cobra_starts_with(option, "-x") || cobra_starts_with(option, "--language")) {
        const char *equals = strchr(option, '=');
        const char *language = value ? value : equals ? equals + 1 : option + strlen("-x");
        r->language = strcmp(language, "none") == 0 ? NULL : language;
    } else if (cobra_starts_with(option, "-O") && !cobra_starts_with(option, "-ObjC")) {
        r->job.optimises = strcmp(option, "-O0") != 0;
    } else if (lists(" -o --output ", option)) {
        r->job.output = r->job.rest.items[r->job.rest.count - 1];
    } else if (cobra_starts_with(option, "-o") || cobra_starts_with(option, "--output=")) {
        r->job.output = option + strlen(option[1] == 'o' ? "-o" : "--output=");
    } else if (lists(" -g0 -ggdb0 ", option)) {
        r->job.no_debug_end = r->job.rest.count;
    } else if (strcmp(option, "-target") == 0 || cobra_starts_with(option, "--target=")) {
        r->target = value ? value : option + strlen("--target=");
    } else if (lists(" -m16 -m32 -mx32 -m64 ", option)) {
        r->has_narrow_pointers = strcmp(option, "-m64") != 0;
    }
    r->job.wants_help |= lists(" --help -help ", option);
    r->job.only_preprocesses |= strcmp(option, "-E") == 0;
    r->job.lists_dependencies |=
        cobra_starts_with(option, "-M") || cobra_starts_with(option, "-Wp,-M") ||
        (cobra_starts_with(option, "--") && strstr(option, "dependencies"));
    r->job.maps_folder |= lists_part(folder_maps, option, strcspn(option, "="));
    r->job.has_plugin |= cobra_starts_with(option, COBRA_DIGEST_OPTION);
    r->makes_no_code |= lists(stops_before_code, option);
    r->makes_no_image |= lists(stops_before_link, option);
    r->does_nothing |= lists(queries, option) || cobra_starts_with(option, "-cc1") ||
                       cobra_starts_with(option, "-print-") ||
                       cobra_starts_with(option, "--print-");
    read_linker_option(r, option, value);
}

/* Returns how many words it took. `word` is followed by the others, and then by NULL. */
static size_t read_word(reader *r, char *const *word) {
    if (cobra_starts_with(*word, COBRA_FLAG_PREFIX)) {
        cobra_words_add(&r->job.flags, *word);
        return 1;
    }
    cobra_words_add(&r->job.rest, *word);
    if (**word != '-' || strcmp(*word, "-") == 0) {
        read_input(r, *word);
        return 1;
    }
    if (!lists(options_with_value, *word)) {
        read_option(r, r->job.rest.items[r->job.rest.count - 1], NULL);
        return 1;
    }
    if (!word[1]) {
        r->does_nothing = true;
        return 1;
    }
    cobra_words_add(&r->job.rest, word[1]);
    read_option(r, word[0], r->job.rest.items[r->job.rest.count - 1]);
    return 2;
}

bool cobra_is_foreign(const char *target) {
    return !lists_part(native_processors, target, strcspn(target, "-")) || strstr(target, "x32");
}

cobra_job cobra_job_read(const cobra_words *words) {
    reader r = {.job.output = "a.out"};
    size_t next = 0;
    while (next < words->count && strcmp(words->items[next], "--") != 0)
        next += read_word(&r, words->items + next);
    /* No option could follow "--", so drop it, and spell its inputs so that they need none. */
    for (next++; next < words->count; next++) {
        const char *path = words->items[next];
        cobra_words_format(&r.job.rest, "%s%s", path[0] == '-' && path[1] ? "./" : "", path);
        read_input(&r, path);
    }
    r.job.is_foreign = r.has_narrow_pointers || (r.target && cobra_is_foreign(r.target));
    r.job.preprocesses = !r.does_nothing && (r.job.preprocesses || r.makes_no_code);
    if (r.does_nothing || r.makes_no_code)
        r.job.source_count = 0;
    else
        r.job.links = r.has_link_input && !r.makes_no_image;
    return r.job;
}

const char *cobra_job_clang_profiling(const cobra_job *job) {
    static const struct {
        const char *on, *off;
    } families[] = {
        {" -fprofile-generate -fcs-profile-generate ", " -fno-profile-generate "},
        {" -fprofile-instr-generate ", " -fno-profile-instr-generate "},
        {" -fprofile-use -fprofile-instr-use ", " -fno-profile-use -fno-profile-instr-use "},
        {" -fprofile-sample-use -fauto-profile ", " -fno-profile-sample-use -fno-auto-profile "},
    };
    const char *found = NULL;
    for (size_t i = 0; !found && i < ARRAY_SIZE(families); i++)
        for (size_t j = 0; j < job->rest.count; j++) {
            const char *word = job->rest.items[j];
            if (lists_part(families[i].on, word, strcspn(word, "=")))
                found = word;
            else if (lists(families[i].off, word))
                found = NULL;
        }
    return found;
}

void cobra_job_free(cobra_job *job) {
    cobra_words_free(&job->flags);
    cobra_words_free(&job->rest);
}
