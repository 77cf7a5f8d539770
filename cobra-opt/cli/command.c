#include "cobra-opt/cli/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below the least, reading the profile would take most of each interval. */
#define LEAST_INTERVAL 0.05
#define MOST_INTERVAL 3600.0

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

int cobra_next_option(const cobra_command *command, int argc, char **argv, const char *letters,
                      const struct option *options) {
    /* A leading colon silences getopt, and tells a missing value from an unknown option. */
    char quiet_letters[64];
    snprintf(quiet_letters, sizeof quiet_letters, ":%s", letters);
    int option = getopt_long(argc, argv, quiet_letters, options, NULL);
    if (option != ':' && option != '?')
        return option;
    const char *word = argv[optind - 1];
    if (option == ':')
        cobra_usage_error(command, "%s needs a value", word);
    else if (strncmp(word, "--", 2) == 0)
        cobra_usage_error(command, "unknown option '%s'", word);
    else
        cobra_usage_error(command, "unknown option '-%c'", optopt);
    return COBRA_BAD_OPTION;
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

bool cobra_interval_option(const cobra_command *command, const char *text, double *seconds) {
    char *end;
    *seconds = strtod(text, &end);
    if (!*end && *seconds >= LEAST_INTERVAL && *seconds <= MOST_INTERVAL)
        return true;
    cobra_usage_error(command, "--interval takes seconds from %g to %g, not '%s'", LEAST_INTERVAL,
                      MOST_INTERVAL, text);
    return false;
}
