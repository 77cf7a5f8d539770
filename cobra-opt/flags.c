/* cobra-opt flags: prints what the wrappers would add, for builds that must call clang itself. */
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/command.h"
#include "cobra-opt/wrapper/translate.h"

extern const cobra_command cobra_flags_command;

/* The flags start with one dash, so getopt would take them for runs of letters. */
static int read_arguments(int argc, char **argv, cobra_job *job) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--compile") == 0) {
            job->preprocesses = true;
            job->source_count = 1;
        } else if (strcmp(argv[i], "--link") == 0) {
            job->links = true;
        } else if (cobra_starts_with(argv[i], COBRA_FLAG_PREFIX)) {
            cobra_words_add(&job->flags, argv[i]);
        } else {
            return cobra_usage_error(&cobra_flags_command, "unknown option '%s'", argv[i]);
        }
    }
    if (!job->preprocesses && !job->links)
        return cobra_usage_error(&cobra_flags_command, "give --compile or --link");
    return COBRA_EXIT_SUCCESS;
}

static int print_additions(const cobra_job *job) {
    cobra_error error;
    cobra_settings settings;
    cobra_words additions = {0};
    int status = COBRA_EXIT_SUCCESS;
    if (!cobra_settings_read(&settings, &job->flags, &error)) {
        status = cobra_usage_error(&cobra_flags_command, "%s", error.message);
        fputs("The flags are:\n", stderr);
        cobra_describe_flags(stderr);
    } else if (settings.mode != COBRA_MODE_OFF &&
               !cobra_translate(&additions, &settings, job, &error)) {
        status = cobra_failure(&error);
    } else {
        char *text = cobra_words_join(&additions);
        puts(text);
        free(text);
    }
    cobra_words_free(&additions);
    cobra_settings_free(&settings);
    return status;
}

static int run(int argc, char **argv) {
    cobra_job job = {0};
    int status = read_arguments(argc, argv, &job);
    if (status == COBRA_EXIT_SUCCESS)
        status = print_additions(&job);
    cobra_job_free(&job);
    return status;
}

const cobra_command cobra_flags_command = {
    .name = "flags",
    .summary = "print what the wrappers would add to clang's command line",
    .help = "Usage: cobra-opt flags --compile|--link [-fcobra-FLAG...]\n\n"
            "Prints what cobra-cc would add for these flags and those in COBRA_FLAGS, quoted for\n"
            "a shell. 'cobra-cc --help' lists the flags.\n\n"
            "  --compile   for compiling C or C++; put the result before your own options\n"
            "  --link      for linking; put the result after your own inputs\n",
    .run = run,
};
