/* Loops whose sequences of paths are known, in processes that fork, die, reset and take signals.
 * Usage: lives SCENARIO [NUMBER] */
#include <cobra/cobra.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static _Thread_local volatile unsigned sink;
static volatile int child = -1, signals_taken;
static jmp_buf escape;

NOINLINE void left(void) {
    sink += 1;
}
NOINLINE void right(void) {
    sink += 2;
}

/* Goes left, left, right, and calls `event` in the turn `when`. */
NOINLINE void pattern(int turns, int when, void (*event)(void)) {
    for (int turn = 0; turn < turns; turn++) {
        if (turn == when)
            event();
        if (turn % 3 != 2)
            left();
        else
            right();
    }
    sink++;
}

#define BIT(n)                                                                                     \
    if (bits >> (n) & 1)                                                                           \
    left()

/* Has 1,024 paths. */
NOINLINE void wide(unsigned bits) {
    BIT(0);
    BIT(1);
    BIT(2);
    BIT(3);
    BIT(4);
    BIT(5);
    BIT(6);
    BIT(7);
    BIT(8);
    BIT(9);
}

NOINLINE void wild(unsigned state, int turns) {
    while (turns--) {
        unsigned bits = (state = state * 1664525 + 1013904223) >> 20;
        BIT(0);
        BIT(1);
        BIT(2);
        BIT(3);
    }
    sink++;
}

static void split(void) {
    child = fork();
}
static void die(void) {
    raise(SIGKILL);
    sink++;
}
static void jump(void) {
    longjmp(escape, 1);
}
static void on_signal(int number) {
    signals_taken += number == SIGALRM;
}

static void *all_of_wide(void *result) {
    for (unsigned bits = 0; bits < 1024; bits++)
        wide(bits);
    pattern(300, -1, NULL);
    return result;
}

static void threads(int count) {
    pthread_t pair[2];
    for (int i = 0; i < count / 2; i++) {
        pthread_create(&pair[0], NULL, all_of_wide, NULL);
        pthread_create(&pair[1], NULL, all_of_wide, NULL);
        pthread_join(pair[0], NULL);
        pthread_join(pair[1], NULL);
    }
}

static void take_signals(int count) {
    signal(SIGALRM, on_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals_taken < count)
        pattern(30, -1, NULL);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", signals_taken);
}

int main(int argc, char **argv) {
    const char *scenario = argv[1];
    int number = argc > 2 ? atoi(argv[2]) : 0;
    if (!strcmp(scenario, "turn")) {
        pattern(3000, number, right);
    } else if (!strcmp(scenario, "threads")) {
        threads(number);
    } else if (!strcmp(scenario, "fork")) {
        all_of_wide(NULL);
        pattern(300, 150, split);
        all_of_wide(NULL);
        waitpid(child, NULL, 0);
    } else if (!strcmp(scenario, "kill")) {
        wild(1, number);
        pattern(300, 150, die);
    } else if (!strcmp(scenario, "wild")) {
        for (int seed = 0; seed < number; seed++)
            wild(seed, 40);
        pattern(300, -1, NULL);
    } else if (!strcmp(scenario, "reset")) {
        threads(2);
        cobra_reset();
        all_of_wide(NULL);
        return cobra_snapshot("snapshot");
    } else if (!strcmp(scenario, "signals")) {
        take_signals(number);
    } else if (!setjmp(escape)) {
        pattern(30, 15, jump);
    } else {
        die();
    }
    sink++;
}
