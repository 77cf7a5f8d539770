/* What the runtime's test programs share. Include it first. Each program holds several scenarios,
 * and its first argument names one. All of them count in step(), whose counts a test can foresee.
 */
#ifndef CASES_RUNTIME_SCENARIO_H
#define CASES_RUNTIME_SCENARIO_H

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define HELPER static __attribute__((unused))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define SCENARIO(function) {#function, function}
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

enum { BATCH = 1000, FAILED_CHECK = 99, NOBODY = 65534 };

typedef struct {
    const char *name;
    void (*run)(void);
} scenario;

/* Those after the scenario's name. */
HELPER char **arguments;

HELPER _Noreturn void fail(const char *file, int line, const char *condition) {
    dprintf(STDOUT_FILENO, "%s:%d: %s is false (errno %d)\n", file, line, condition, errno);
    _exit(FAILED_CHECK);
}

/* Has two paths. A batch takes one 750 times, and the other 250. */
HELPER NOINLINE void step(int turn) {
    __attribute__((unused)) volatile int sink;
    if (turn % 4 == 0)
        sink = turn;
}

HELPER void work(int batches) {
    for (int turn = 0; turn < batches * BATCH; turn++)
        step(turn);
}

HELPER void *work_once(void *result) {
    work(1);
    return result;
}

HELPER int number(int index) {
    return atoi(arguments[index]);
}

HELPER pthread_t start(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

HELPER void *join(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

HELPER void reap(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* A barrier that works between processes too. */
HELPER pthread_barrier_t *new_barrier(int count) {
    pthread_barrier_t *barrier =
        mmap(NULL, sizeof *barrier, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    CHECK(barrier != MAP_FAILED && pthread_barrier_init(barrier, &shared, count) == 0);
    return barrier;
}

/* Two batches. All who share the barrier have counted once before any of them ends. */
HELPER void *work_together(void *barrier) {
    work(1);
    pthread_barrier_wait(barrier);
    work(1);
    return NULL;
}

HELPER void threads_together(int count) {
    pthread_barrier_t *barrier = new_barrier(count);
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        threads[i] = start(work_together, barrier);
    for (int i = 0; i < count; i++)
        join(threads[i]);
}

HELPER pid_t fork_to(void *(*body)(void *), void *argument) {
    pid_t child = fork();
    if (child == 0) {
        body(argument);
        _exit(0);
    }
    return child;
}

HELPER void children_together(int count) {
    pthread_barrier_t *barrier = new_barrier(count);
    pid_t children[count];
    for (int i = 0; i < count; i++)
        children[i] = fork_to(work_together, barrier);
    for (int i = 0; i < count; i++)
        reap(children[i]);
}

/* Prints a line, and waits until the test sends one or closes the pipe. */
HELPER void wait_for_test(void) {
    char letter;
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &letter, 1) >= 0);
}

HELPER void set_limit(int resource, rlim_t value) {
    CHECK(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

HELPER void use_up_descriptors(void) {
    set_limit(RLIMIT_NOFILE, 16);
    while (dup(STDOUT_FILENO) >= 0)
        continue;
}

/* A figure from /proc/self/status, such as "VmSize:". */
HELPER long status_figure(const char *label) {
    char text[8192] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0 && strstr(text, label));
    return atol(strstr(text, label) + strlen(label));
}

/* Loads a build of library.c, and runs one batch in it. */
HELPER void *use_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fail(path, 0, dlerror());
    ((void (*)(int))dlsym(library, "library_work"))(1);
    return library;
}

HELPER int run_scenario(const scenario *scenarios, size_t count, char **argv) {
    arguments = argv + 2;
    for (size_t i = 0; argv[1] && i < count; i++) {
        if (strcmp(scenarios[i].name, argv[1]) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    fail(argv[0], 0, "the scenario's name");
}

#endif
