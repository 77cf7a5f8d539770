/* cobra-opt flags: prints what the wrappers would add, for builds that must call clang itself. */
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/wrapper/digest.h"
#include "cobra-opt/wrapper/prefix.h"
#include "cobra-opt/wrapper/translate.h"

extern const cobra_command cobra_flags_command;

/* The flags start with one dash, so getopt would take them for runs of letters. */
static int read_arguments(int argc, char **argv, cobra_job *job, bool *wants_digest) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--compile") == 0) {
            job->preprocesses = job->lists_dependencies = true;
            job->source_count = 1;
        } else if (strcmp(argv[i], "--link") == 0) {
            job->links = true;
        } else if (strcmp(argv[i], "--executable") == 0) {
            job->output = "a.out";
        } else if (strcmp(argv[i], "--digest") == 0) {
            *wants_digest = true;
        } else if (cobra_starts_with(argv[i], "--target=")) {
            job->is_foreign = cobra_is_foreign(argv[i] + strlen("--target="));
        } else if (cobra_starts_with(argv[i], COBRA_FLAG_PREFIX)) {
            cobra_words_add(&job->flags, argv[i]);
        } else {
            return cobra_usage_error(&cobra_flags_command, "unknown option '%s'", argv[i]);
        }
    }
    if (*wants_digest == (job->preprocesses || job->links))
        return cobra_usage_error(&cobra_flags_command,
                                 "give --compile or --link, or else --digest");
    return COBRA_EXIT_SUCCESS;
}

static bool print_digest(const cobra_settings *settings, cobra_error *error) {
    cobra_digest digest;
    if (!cobra_digest_settings(&digest, settings, error))
        return false;
    puts(digest.text);
    return true;
}

/* Clang obeys the last -g option, and build systems put ours after the user's. But it reads the
 * options of a configuration file first. */
static bool yield_to_debug_options(cobra_words *additions, cobra_error *error) {
    char prefix[PATH_MAX];
    if (!cobra_find_prefix(prefix, error))
        return false;
    cobra_words yielding = {0};
    for (char **word = additions->items; *word; word++) {
        if (strcmp(*word, "-gline-tables-only") == 0)
            cobra_words_format(&yielding, "--config=%s/share/cobra/line-tables.cfg", prefix);
        else if (strcmp(*word, "-gno-column-info") != 0) /* no later -g would undo it */
            cobra_words_add(&yielding, *word);
    }
    cobra_words_free(additions);
    *additions = yielding;
    return true;
}

static bool find_additions(cobra_words *additions, const cobra_settings *settings,
                           const cobra_job *job, cobra_error *error) {
    if (!cobra_translate(additions, settings, job, error))
        return false;
    if (!job->preprocesses)
        return true;
    cobra_digest digest;
    if (!cobra_digest_settings(&digest, settings, error))
        return false;
    cobra_words_add(additions, "--start-no-unused-arguments");
    cobra_words_format(additions, COBRA_DIGEST_OPTION "%s", digest.text);
    cobra_words_add(additions, "--end-no-unused-arguments");
    return yield_to_debug_options(additions, error);
}

static bool print_additions(const cobra_settings *settings, const cobra_job *job,
                            cobra_error *error) {
    cobra_words additions = {0};
    bool ok = settings->mode == COBRA_MODE_OFF || find_additions(&additions, settings, job, error);
    if (ok) {
        char *text = cobra_words_join(&additions);
        puts(text);
        free(text);
    }
    cobra_words_free(&additions);
    return ok;
}

static int answer(const cobra_job *job, bool wants_digest) {
    cobra_error error;
    cobra_settings settings;
    int status = COBRA_EXIT_SUCCESS;
    if (!cobra_settings_read(&settings, &job->flags, &error)) {
        status = cobra_usage_error(&cobra_flags_command, "%s", error.message);
        fputs("The flags are:\n", stderr);
        cobra_describe_flags(stderr);
    } else if (wants_digest ? !print_digest(&settings, &error)
                            : !print_additions(&settings, job, &error)) {
        status = cobra_failure(&error);
    }
    cobra_settings_free(&settings);
    return status;
}

static int run(int argc, char **argv) {
    cobra_job job = {0};
    bool wants_digest = false;
    int status = read_arguments(argc, argv, &job, &wants_digest);
    if (status == COBRA_EXIT_SUCCESS)
        status = answer(&job, wants_digest);
    cobra_job_free(&job);
    return status;
}

const cobra_command cobra_flags_command = {
    .name = "flags",
    .summary = "print what the wrappers would add to clang's command line",
    .help = "Usage: cobra-opt flags --compile|--link|--digest [-fcobra-FLAG...]\n\n"
            "Prints what cobra-cc would add for these flags and those in COBRA_FLAGS, quoted for\n"
            "a shell. 'cobra-cc --help' lists the flags.\n\n"
            "  --compile        for compiling C or C++\n"
            "  --link           for linking; put the result after your own inputs\n"
            "  --executable     with --link: for a program, which gets the profile's LTO and heap\n"
            "  --digest         print a hash of the flags, clang, the plugin and the profile\n"
            "  --target=TRIPLE  clang's target; the runtime is left out for another processor\n",
    .run = run,
};
