/* A test talks to a working program by lines. */
#ifndef CASES_ADAPTIVE_COMMANDS_H
#define CASES_ADAPTIVE_COMMANDS_H

#include <poll.h>
#include <unistd.h>

#include "toll.h"

enum { NO_COMMAND = -1, INPUT_CLOSED = 0 };

/* Returns a line's letter. It rests now and then, to leave a busy machine to the compiler. */
UNCHANGING static int next_command(void) {
    static double rested_ms;
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    char line[2];
    if (now_ms() - rested_ms < 0.7)
        return NO_COMMAND;
    int is_ready = poll(&input, 1, 1);
    rested_ms = now_ms();
    require(is_ready >= 0, "a sleep was interrupted");
    return !is_ready                                   ? NO_COMMAND
           : read(STDIN_FILENO, line, sizeof line) > 0 ? line[0]
                                                       : INPUT_CLOSED;
}

UNCHANGING static void answer(const char *text) {
    puts(text);
    fflush(stdout);
}

/* Answers the command `?`. */
UNCHANGING static void tell_code(void (*work)(void)) {
    calls_from_new_code = 0;
    work();
    answer(calls_from_new_code ? "new" : "old");
}

#endif
