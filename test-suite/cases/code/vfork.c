/* The child runs on its parent's stack, and takes other branches there. */
#include <sys/wait.h>
#include <unistd.h>

#include "tally.h"

NOINLINE int spawn(long value) {
    ENTER();
    if (value & 1)
        MARK();
    pid_t child = vfork();
    if (!child) {
        if (value & 2)
            MARK();
        MARK();
        _exit((int)value);
    }
    int status;
    waitpid(child, &status, 0);
    if (value & 4)
        MARK();
    return WEXITSTATUS(status);
}

int main(void) {
    for (long i = 0; i < opaque(11); i++)
        printf("%d\n", spawn(i));
}
