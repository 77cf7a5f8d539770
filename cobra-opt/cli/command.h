/* What the subcommands of cobra-opt share. Each defines one cobra_command, in a file of its own. */
#ifndef COBRA_OPT_CLI_COMMAND_H
#define COBRA_OPT_CLI_COMMAND_H

#include "support/error.h"

#include <getopt.h>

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

enum { COBRA_OPTIONS_END = -1, COBRA_BAD_OPTION = '?' };

/* getopt_long with our messages. `letters` names the short options, such as "o:". Returns the
 * option's `val` and sets optarg; or COBRA_OPTIONS_END, with the operands from argv[optind] on; or
 * COBRA_BAD_OPTION, having printed a usage error. */
int cobra_next_option(const cobra_command *command, int argc, char **argv, const char *letters,
                      const struct option *options);

/* Reads `text`, the value of `option`, as a whole number in [least, most]. Otherwise prints a usage
 * error and returns false. */
bool cobra_integer_option(const cobra_command *command, const char *option, const char *text,
                          long least, long most, long *value);

/* Likewise for the seconds of --interval. */
bool cobra_interval_option(const cobra_command *command, const char *text, double *seconds);

#endif
