/* Each letter of the schedule is one step of a test of the monitor. */
#include <cobra/cobra.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

static volatile sig_atomic_t child_signals;

static void count_signal(int number) {
    child_signals += number == SIGCHLD;
}

/* Runs before the runtime's constructor. */
static void catch_child_signals(void) {
    signal(SIGCHLD, count_signal);
}
__attribute__((used, section(".preinit_array"))) static void (*early)(void) = catch_child_signals;

static void report_children(void) {
    bool has_none = waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD;
    printf("%s, %d signals\n", has_none ? "no children" : "children", child_signals);
}

static void go_on_in_child(void) {
    if (fork())
        exit(wait(NULL) < 0);
}

static void wait_for_test(void) {
    puts("ready");
    fflush(stdout);
    getchar();
}

static void run_library(double ms) {
    void (*run)(double) = (void (*)(double))dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "run");
    run(ms);
}

static void run_phase(char letter, double ms) {
    static volatile uint64_t seven = 7, ten = 10;
    switch (letter) {
    case 'a':
        FOR_MS(ms) stir();
        break;
    case 'b':
    case 'c':
        FOR_MS(ms) divide(letter == 'b' ? seven : ten);
        break;
    case 'l':
        return run_library(ms);
    case 's':
        usleep(ms * 2000);
        break;
    case '(':
        return cobra_region_begin("outer \"one\"");
    case '[':
        return cobra_region_begin("inner");
    case ')':
    case ']':
        return cobra_region_end();
    case 'R':
        return cobra_reset();
    case 'F':
        return go_on_in_child();
    case 'X':
        exit(execl("/proc/self/exe", "script", "b", "200", NULL));
    case 'C':
        return report_children();
    case 'W':
        return wait_for_test();
    }
}

int main(int argc, char **argv) {
    return run_schedule(argc, argv, run_phase);
}
