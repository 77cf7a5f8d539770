#include "cobra-opt/cli/command.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns this plus the index of an option that was given by its name. */
enum { FIRST_NAMED = UCHAR_MAX + 1 };

int cobra_usage_error(const cobra_command *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "cobra-opt %s: ", command->name);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nSee 'cobra-opt %s --help'.\n", command->name);
    va_end(arguments);
    return COBRA_EXIT_USAGE;
}

int cobra_failure(const cobra_error *error) {
    cobra_note("%s", error->message);
    return COBRA_EXIT_FAILURE;
}

void cobra_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("cobra-opt: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

bool cobra_integer_option(const cobra_command *command, const char *option, const char *text,
                          long least, long most, long *value) {
    char *end;
    errno = 0;
    *value = strtol(text, &end, 10);
    if (errno == 0 && end != text && *end == '\0' && *value >= least && *value <= most)
        return true;
    cobra_usage_error(command, "%s takes a whole number from %ld to %ld, not '%s'", option, least,
                      most, text);
    return false;
}

static bool read_real(const cobra_command *command, const cobra_option *option) {
    char *end;
    double value = *option->real = strtod(optarg, &end);
    return (end != optarg && !*end && value >= option->least && value <= option->most) ||
           !cobra_usage_error(command, "--%s takes a number from %Lg to %Lg, not '%s'",
                              option->name, option->least, option->most, optarg);
}

static bool read_value(const cobra_command *command, const cobra_option *option) {
    char name[64];
    snprintf(name, sizeof name, "--%s", option->name);
    if (option->integer)
        return cobra_integer_option(command, name, optarg, (long)option->least, (long)option->most,
                                    option->integer);
    if (option->real)
        return read_real(command, option);
    if (option->is_strict && (*option->text || !*optarg))
        return !cobra_usage_error(command, "%s is %s", name, *optarg ? "given twice" : "empty");
    if (option->text)
        *option->text = optarg;
    else if (option->list)
        COBRA_PUSH_OR_EXIT(option->list, optarg);
    else if (option->flag)
        *option->flag = true;
    return true;
}

/* `found` is what getopt_long returned for `word`. */
static bool read_option(const cobra_command *command, const cobra_option *options, int found,
                        const char *word) {
    for (const cobra_option *option = options; option->name; option++)
        if (found == option->letter || found == FIRST_NAMED + (option - options))
            return read_value(command, option);
    if (found == ':')
        cobra_usage_error(command, "%s needs a value", word);
    else if (strncmp(word, "--", 2) == 0)
        cobra_usage_error(command, "unknown option '%s'", word);
    else
        cobra_usage_error(command, "unknown option '-%c'", optopt);
    return false;
}

bool cobra_read_options(const cobra_command *command, int argc, char **argv,
                        const cobra_option *options) {
    int count = 0;
    while (options[count].name)
        count++;
    struct option *names = xcalloc(count + 1UL, sizeof *names);
    /* A leading colon silences getopt, and tells a missing value from an unknown option. */
    char *letters = xstrdup(":");
    for (int i = 0; i < count; i++) {
        names[i] =
            (struct option){options[i].name, options[i].flag ? no_argument : required_argument,
                            NULL, FIRST_NAMED + i};
        if (options[i].letter)
            letters = reconcat(letters, letters, (char[]){options[i].letter, '\0'},
                               options[i].flag ? "" : ":", NULL);
    }
    bool ok = true;
    for (int found; ok && (found = getopt_long(argc, argv, letters, names, NULL)) != -1;)
        ok = read_option(command, options, found, argv[optind - 1]);
    free(names);
    free(letters);
    return ok;
}
