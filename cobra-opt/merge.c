/* cobra-opt merge: adds profiles up into one sealed file. */
#include <libiberty/libiberty.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cobra-opt/command.h"
#include "cobra-opt/report/mismatches.h"

extern const cobra_command cobra_merge_command;

typedef struct {
    const char *path;
    long weight;
} input;

/* What stands before the first comma is a weight if it looks like a number. */
static bool read_input(const char *word, input *result) {
    *result = (input){word, 1};
    size_t length = strspn(word, "0123456789+-.");
    if (word[length] != ',' || !access(word, F_OK))
        return true;
    result->path = word + length + 1;
    char *number = xstrndup(word, length);
    bool ok =
        cobra_integer_option(&cobra_merge_command, "WEIGHT", number, 1, LONG_MAX, &result->weight);
    free(number);
    if (ok && !*result->path)
        cobra_usage_error(&cobra_merge_command, "a profile must follow '%s'", word);
    return ok && *result->path;
}

static bool merge(const input *inputs, int count, const char *output, cobra_error *error) {
    cobra_profile *profile = cobra_profile_new(error);
    bool ok = profile;
    for (int i = 0; ok && i < count; i++)
        ok = cobra_profile_add(profile, inputs[i].path, (uint64_t)inputs[i].weight, error);
    cobra_records *records = ok ? cobra_records_new(profile, error) : NULL;
    ok = records && cobra_profile_write(profile, output, error);
    if (ok)
        cobra_print_mismatches(stderr, records);
    cobra_records_free(records);
    cobra_profile_free(profile);
    return ok;
}

static int merge_operands(char **words, int count, const char *output) {
    input *inputs = xcalloc(count, sizeof *inputs);
    int status = COBRA_EXIT_SUCCESS;
    for (int i = 0; i < count && status == COBRA_EXIT_SUCCESS; i++)
        if (!read_input(words[i], &inputs[i]))
            status = COBRA_EXIT_USAGE;
    cobra_error error;
    if (status == COBRA_EXIT_SUCCESS && !merge(inputs, count, output, &error))
        status = cobra_failure(&error);
    free(inputs);
    return status;
}

static int run(int argc, char **argv) {
    static const struct option options[] = {{"output", required_argument, NULL, 'o'}, {0}};
    const cobra_command *command = &cobra_merge_command;
    const char *output = "";
    int option;
    while ((option = cobra_next_option(command, argc, argv, "o:", options)) == 'o')
        output = optarg;
    if (option != COBRA_OPTIONS_END)
        return COBRA_EXIT_USAGE;
    if (!*output)
        return cobra_usage_error(command, "name the output with -o FILE");
    if (optind == argc)
        return cobra_usage_error(command, "give at least one profile");
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    return merge_operands(argv + optind, argc - optind, output);
}

const cobra_command cobra_merge_command = {
    .name = "merge",
    .summary = "add profiles up into one file",
    .help = "Usage: cobra-opt merge -o FILE [WEIGHT,]PROFILE...\n\n"
            "Adds up profile folders and merged files. An input counts WEIGHT times, a whole\n"
            "number that is 1 by default. The same inputs give the same bytes, in any order.\n"
            "Functions that differ between builds are named, and keep their own counts.\n\n"
            "  -o, --output FILE   replaced whole or not at all; it may be one of the inputs\n",
    .run = run,
};
