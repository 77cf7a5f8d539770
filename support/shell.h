/* Runs shell commands with their output captured, and stops them when we are told to stop. */
#ifndef COBRA_SUPPORT_SHELL_H
#define COBRA_SUPPORT_SHELL_H

#include <stdio.h>

#include "support/error.h"

/* From now on Ctrl-C and its like end the running command, and fail it and all later ones, so that
 * the caller can tidy up. A second one kills a command that will not end. */
void cobra_shell_catch_interrupts(void);

bool cobra_shell_was_interrupted(void);

/* If there was an interrupt, dies of it, as the shell that started us expects. */
void cobra_shell_pass_on_interrupt(void);

/* Linux counts our own peak memory as that of each command that we start. This resets it. */
void cobra_shell_forget_own_peak(void);

/* Runs `command` with no input and no terminal; both its outputs replace the file `log`. Unless it
 * exits with 0, fails with a message that needs only a subject: "exited with status 2". */
bool cobra_shell_run(const char *command, const char *log, cobra_error *error);

/* The peak resident memory of the largest process that the last command ran and waited for. */
double cobra_shell_peak_bytes(void);

/* Prints the end of `log`, indented, and with control characters made harmless.
 * Returns false if that was not all of it. */
bool cobra_shell_show_log(const char *log, FILE *stream);

#endif
