/* What the subcommands of cobra-opt share. Each defines one cobra_command, in a file of its own. */
#ifndef COBRA_OPT_CLI_COMMAND_H
#define COBRA_OPT_CLI_COMMAND_H

#include "support/error.h"
#include "support/vector.h"

#include <getopt.h>
#include <limits.h>

enum { COBRA_EXIT_SUCCESS = 0, COBRA_EXIT_FAILURE = 1, COBRA_EXIT_USAGE = 2 };

typedef struct {
    const char *name;
    const char *summary; /* one line of `cobra-opt --help` */
    const char *help;    /* all of `cobra-opt NAME --help`, which the dispatcher prints */
    /* argv[0] is the name. Returns the exit status. The dispatcher flushes standard output, and
     * fails if it could not be written. */
    int (*run)(int argc, char **argv);
} cobra_command;

/* Prints "cobra-opt NAME: MESSAGE" and points to --help. Returns COBRA_EXIT_USAGE. */
int cobra_usage_error(const cobra_command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints "cobra-opt: MESSAGE". Returns COBRA_EXIT_FAILURE. */
int cobra_failure(const cobra_error *error);

/* Prints "cobra-opt: MESSAGE" on standard error: progress, a note or a warning. */
void cobra_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef COBRA_VECTOR(const char *) cobra_arguments;

/* One option, and the one variable that it sets. The last use counts, except in a list. */
typedef struct {
    const char *name; /* without its dashes */
    bool *flag;
    const char **text;
    cobra_arguments *list; /* the caller frees its items */
    long *integer;
    double *real;
    long double least, most; /* of a number */
    char letter;             /* of its short form, or zero */
    bool is_strict;          /* its text must not be empty, nor be given twice */
} cobra_option;

/* Below the least, reading the profile would take most of each interval. */
#define COBRA_INTERVAL_OPTION(seconds) {"interval", .real = (seconds), .least = 0.05, .most = 3600}

/* Reads the options, which end in {0}, and leaves the operands from argv[optind] on. If it fails,
 * it has printed a usage error. */
bool cobra_read_options(const cobra_command *command, int argc, char **argv,
                        const cobra_option *options);

/* Reads `text`, the value of `option`, as a whole number in [least, most]. Otherwise prints a usage
 * error and returns false. */
bool cobra_integer_option(const cobra_command *command, const char *option, const char *text,
                          long least, long most, long *value);

#endif
