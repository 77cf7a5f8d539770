#include "cobra-opt/wrapper/mark.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

#include "cobra-opt/wrapper/prefix.h"

#define MARK_HEADER "share/cobra/mark.h"
#define MARK_START "\"/dev/null/cobra-"

static char *encode(const char *text) {
    char *digits = xcalloc(2 * strlen(text) + 1, 1);
    for (size_t i = 0; text[i]; i++)
        snprintf(digits + 2 * i, sizeof "ff", "%02x", (unsigned char)text[i]);
    return digits;
}

/* In place. */
static const char *decode(char *digits) {
    size_t length = strlen(digits) / 2;
    for (size_t i = 0; i < length; i++)
        digits[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    digits[length] = '\0';
    return digits;
}

/* A cache must tell folders apart only if the object names its own. */
static char *encode_folder(const cobra_job *job, cobra_launcher launcher,
                           const cobra_settings *settings) {
    bool matters =
        launcher != COBRA_LAUNCHER_CACHE || (cobra_needs_lines(settings) && !job->maps_folder);
    char *folder = matters ? get_current_dir_name() : NULL, *digits = encode(folder ? folder : "");
    free(folder);
    return digits;
}

/* Takes over `words`. */
static void replace_words(cobra_job *job, cobra_words words) {
    cobra_job changed = cobra_job_read(&words);
    changed.flags = job->flags;
    cobra_words_free(&words);
    cobra_words_free(&job->rest);
    *job = changed;
}

/* Puts the job's words after `start`, which it takes over. */
static void prepend(cobra_job *job, cobra_words start) {
    for (size_t i = 0; i < job->rest.count; i++) {
        const char *word = job->rest.items[i];
        /* sccache gives these, which drop the mark, and the line numbers that a profile holds. */
        if (strcmp(word, "-P") != 0 && strcmp(word, "-fminimize-whitespace") != 0)
            cobra_words_add(&start, word);
    }
    replace_words(job, start);
}

bool cobra_write_mark(cobra_job *job, cobra_launcher launcher, const cobra_settings *settings,
                      cobra_error *error) {
    if (launcher == COBRA_LAUNCHER_ICECC)
        return settings->mode == COBRA_MODE_OFF ||
               cobra_fail(error, "icecc's servers run clang without COBRA's plugin and profile; "
                                 "build with ICECC=no");
    char prefix[PATH_MAX];
    cobra_digest digest;
    if (!cobra_find_prefix(prefix, error) || !cobra_digest_settings(&digest, settings, error))
        return false;
    const char *variable = getenv("COBRA_FLAGS");
    char *flags = encode(variable ? variable : "");
    char *folder = encode_folder(job, launcher, settings);
    cobra_words start = {0};
    cobra_words_format(&start, "-DCOBRA_INTERNAL_MARK=" MARK_START "%s-%s-%s\"", digest.text, flags,
                       folder);
    /* The driver looks for a precompiled header only at the first -include that it sees. */
    cobra_words_format(&start, "-Xclang=-include%s/" MARK_HEADER, prefix);
    prepend(job, start);
    free(flags);
    free(folder);
    return true;
}

/* What follows MARK_START in the file, or NULL. Free it. */
static char *find_mark(const char *path) {
    static const char start[] = "# 1 " MARK_START;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *line = NULL, *mark = NULL;
    for (size_t capacity = 0; !mark && getline(&line, &capacity, file) > 0;)
        if (cobra_starts_with(line, start))
            mark = xstrndup(line + strlen(start), strcspn(line + strlen(start), "\""));
    free(line);
    fclose(file);
    return mark;
}

/* distcc leaves a -x as it is, and clang would then name the code after the temporary file. */
static void call_it_preprocessed(cobra_job *job) {
    if (!job->language || strstr(job->language, "cpp-output"))
        return;
    cobra_words words = {0};
    for (size_t i = 0; i < job->rest.count; i++) {
        if (i == job->last_source && strcmp(job->language, "c") == 0)
            cobra_words_add(&words, "-xcpp-output");
        else if (i == job->last_source)
            cobra_words_format(&words, "-x%s-cpp-output", job->language);
        cobra_words_add(&words, job->rest.items[i]);
    }
    replace_words(job, words);
}

static void enter_folder(cobra_job *job, const char *folder) {
    cobra_words start = {0};
    cobra_words_format(&start, "-ffile-compilation-dir=%s", folder);
    prepend(job, start);
    /* Only a relative profile needs the folder itself, and that is reported if it is missing. */
    if (chdir(folder) == 0)
        setenv("PWD", folder, true);
}

bool cobra_obey_mark(cobra_job *job, cobra_launcher launcher, cobra_digest *digest,
                     cobra_error *error) {
    *digest = (cobra_digest){0};
    if (launcher != COBRA_LAUNCHER_SERVER || job->source_count == 0)
        return true;
    char *mark = find_mark(job->rest.items[job->last_source]), *folder = mark;
    const char *sum = strsep(&folder, "-");
    char *flags = strsep(&folder, "-");
    if (folder) {
        snprintf(digest->text, sizeof digest->text, "%s", sum);
        setenv("COBRA_FLAGS", decode(flags), true);
        call_it_preprocessed(job);
        enter_folder(job, decode(folder));
    } else {
        cobra_fail(error,
                   "distcc sent a file that it did not preprocess with COBRA's wrappers, so "
                   "COBRA_FLAGS and the profile are unknown; turn off pump mode, or compile the "
                   "file without distcc");
    }
    free(mark);
    return digest->text[0];
}

bool cobra_check_mark(const cobra_digest *digest, const cobra_settings *settings,
                      cobra_error *error) {
    if (!digest->text[0] || settings->mode == COBRA_MODE_OFF)
        return true;
    cobra_digest here;
    if (!cobra_digest_settings(&here, settings, error))
        return false;
    return strcmp(here.text, digest->text) == 0 ||
           cobra_fail(error, "distcc's server has another profile, clang or COBRA than its client; "
                             "give both the same files, at the same paths");
}
