/* Works, and checks its results, until its input closes. Commands:
 *   a, b  take this phase       -  new code becomes the slower
 *   ?     say which code runs   c  say whether any child was seen
 *   f     go on in a child, and say its id
 *   x     end the main thread alone */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "commands.h"

enum { STEPS = 1000 };

typedef struct {
    uint32_t (*map)(uint32_t);
    uint32_t divisor, expected;
} Phase;

static uint32_t fold(uint32_t x) {
    return x ^ x >> 9;
}

static uint32_t triple(uint32_t x) {
    return x * 3;
}

static Phase phases[] = {{fold, 7, 0}, {triple, 1000, 0}}, *phase = phases;
static volatile sig_atomic_t child_signals;

NOINLINE uint32_t digest(const Phase *now) {
    uint32_t sum = 0;
    toll();
    for (uint32_t i = 0; i < STEPS; i++)
        sum += now->map(i * 2654435761u) / now->divisor;
    return sum;
}

UNCHANGING static void work(void) {
    require(digest(phase) == phase->expected, "the digest");
}

static void count_signal(int number) {
    child_signals += number == SIGCHLD;
}

UNCHANGING static void move_to_child(void) {
    int status;
    if (fork())
        exit(wait(&status) < 0 || status);
    printf("%d", getpid());
    answer("");
}

UNCHANGING int main(int argc, char **argv) {
    new_code_pays = argc > 1 && argv[1][0] == '-';
    signal(SIGCHLD, count_signal);
    for (int i = 0; i < 2; i++)
        phases[i].expected = digest(&phases[i]);
    answer("ready");
    for (int command; (command = next_command()) != INPUT_CLOSED; work()) {
        if (command == 'a' || command == 'b')
            phase = &phases[command - 'a'];
        else if (command == '-')
            __atomic_store_n(&new_code_pays, 1, __ATOMIC_RELAXED);
        else if (command == '?')
            tell_code(work);
        else if (command == 'c')
            answer(child_signals || waitpid(-1, NULL, WNOHANG | __WALL) >= 0 ? "seen" : "none");
        else if (command == 'f')
            move_to_child();
        else if (command == 'x')
            pthread_exit(NULL);
    }
    return 0;
}
