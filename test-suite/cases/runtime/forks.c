/* The ways in which a process makes another. */
#include "scenario.h"

#include <spawn.h>
#include <sys/syscall.h>

enum { WORKERS = 8 };

/* Its frame holds the counters' address across the fork. */
static NOINLINE pid_t straddle(pthread_barrier_t *barrier) {
    work(1);
    pid_t child = fork();
    work_together(barrier);
    return child;
}

static void once(void) {
    pid_t child = straddle(new_barrier(2));
    if (child)
        reap(child);
}

static void prefork(void) {
    work(1);
    children_together(WORKERS);
}

static void one_after_another(void) {
    for (int i = 0; i < 100; i++)
        reap(fork_to(work_once, NULL));
}

/* The test sees the end when the daemon's copy of the standard output closes. */
static void daemonise(void) {
    work(1);
    if (fork())
        _exit(0);
    CHECK(setsid() > 0);
    if (fork())
        _exit(0);
    CHECK(chdir("/") == 0 && dup2(STDOUT_FILENO, 3) == 3);
    closefrom(4);
    close(STDIN_FILENO), close(STDOUT_FILENO), close(STDERR_FILENO);
    threads_together(2);
    children_together(2);
}

static void by_vfork(void) {
    work(1);
    pid_t child = vfork();
    if (child == 0) {
        work(1);
        execl("/proc/self/exe", "forks", "one_batch", NULL);
        _exit(1);
    }
    reap(child);
    threads_together(2);
}

static void by_posix_spawn(void) {
    pid_t child;
    char *argv[] = {"forks", "one_batch", NULL};
    work(1);
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, argv, environ) == 0);
    reap(child);
    CHECK(system("exit 0") == 0);
    work(1);
}

static void by_exec(void) {
    work(1);
    CHECK(execl("/proc/self/exe", "forks", "one_batch", NULL) == 0);
}

static void one_batch(void) {
    work(1);
}

static void *work_with_new_thread(void *unused) {
    pthread_barrier_t *barrier = new_barrier(2);
    pthread_t thread = start(work_together, barrier);
    work_together(barrier);
    join(thread);
    return unused;
}

static void *fork_here(void *unused) {
    work(1);
    reap(fork_to(work_with_new_thread, NULL));
    return work_once(unused);
}

static void from_second_thread(void) {
    work(1);
    join(start(fork_here, NULL));
}

static void *start_many(void *unused) {
    for (int i = 0; i < 25; i++)
        threads_together(4);
    return unused;
}

static void while_threads_start(void) {
    pthread_t starters[] = {start(start_many, NULL), start(start_many, NULL)};
    for (int i = 0; i < 50; i++)
        reap(fork_to(work_with_new_thread, NULL));
    join(starters[0]);
    join(starters[1]);
}

static void in_fork_handler(void) {
    work(1);
}

static void with_fork_handlers(void) {
    pthread_atfork(in_fork_handler, in_fork_handler, in_fork_handler);
    reap(fork_to(work_once, NULL));
}

static void race(pthread_barrier_t *barrier, pid_t child) {
    work_together(barrier);
    if (child)
        reap(child);
}

static void by_underscore_fork(void) {
    pid_t _Fork(void) __attribute__((weak));
    pthread_barrier_t *barrier = new_barrier(2);
    race(barrier, _Fork());
}

static void by_system_call(void) {
    pthread_barrier_t *barrier = new_barrier(2);
    race(barrier, (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static int work_in_clone(void *barrier) {
    return work_together(barrier) != NULL;
}

static void by_clone(void) {
    static _Alignas(16) char stack[64 << 10];
    pthread_barrier_t *barrier = new_barrier(2);
    pid_t noted = 0, child = clone(work_in_clone, stack + sizeof stack,
                                   SIGCHLD | CLONE_PARENT_SETTID, barrier, &noted);
    CHECK(child == noted);
    race(barrier, child);
}

/* The parent waits, since the two share counters until the child's new thread notices. */
static void continue_unannounced(pid_t child) {
    work(child == 0);
    if (child == 0) {
        work_with_new_thread(NULL);
        _exit(0);
    }
    reap(child);
    work(1);
}

static void without_handlers(void) {
    continue_unannounced(((pid_t(*)(void))dlsym(RTLD_DEFAULT, "_Fork"))());
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(once),
        SCENARIO(prefork),
        SCENARIO(one_after_another),
        SCENARIO(daemonise),
        SCENARIO(by_vfork),
        SCENARIO(by_posix_spawn),
        SCENARIO(by_exec),
        SCENARIO(one_batch),
        SCENARIO(from_second_thread),
        SCENARIO(while_threads_start),
        SCENARIO(with_fork_handlers),
        SCENARIO(without_handlers),
        SCENARIO(by_system_call),
        SCENARIO(by_underscore_fork),
        SCENARIO(by_clone),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
