/* The ways in which a process ends. Every run counts one batch in a constructor first. */
#include "scenario.h"

enum { OWN_STATUS = 7, PAGE = 4096 };

static bool counts_in_destructor;

__attribute__((constructor(101))) static void in_constructor(void) {
    work(1);
}

__attribute__((destructor(101))) static void in_last_destructor(void) {
    work(counts_in_destructor);
}

static void in_exit_handler(void) {
    work(1);
}

static void by_return(void) {
    work(1);
}

static void by_exit(void) {
    work(1);
    exit(OWN_STATUS);
}

static void by_immediate_exit(void) {
    work(1);
    _exit(OWN_STATUS);
}

static void by_quick_exit(void) {
    at_quick_exit(in_exit_handler);
    quick_exit(OWN_STATUS);
}

static void by_abort(void) {
    work(1);
    abort();
}

static void by_crash(void) {
    work(1);
    *(volatile char *)mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static NOINLINE int descend(volatile int *depth) {
    volatile int next = *depth + 1;
    return next ? descend(&next) + next : 0;
}

static void by_stack_overflow(void) {
    work(1);
    set_limit(RLIMIT_STACK, 1 << 20);
    descend(&(int){0});
}

static void by_signal(void) {
    work(1);
    raise(number(0));
}

static void by_exec(void) {
    work(1);
    execl("/bin/sh", "sh", "-c", "exit 7", NULL);
}

static void by_exec_of_itself(void) {
    execl("/proc/self/exe", "endings", "by_immediate_exit", NULL);
    CHECK(false);
}

static void *outlive(void *main_thread) {
    join((pthread_t)main_thread);
    return work_once(NULL);
}

static void by_pthread_exit(void) {
    start(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static void *work_and_stay(void *barrier) {
    work(1);
    pthread_barrier_wait(barrier);
    for (;;)
        sched_yield();
}

static void with_threads_running(void) {
    pthread_barrier_t *barrier = new_barrier(4);
    for (int i = 0; i < 3; i++)
        start(work_and_stay, barrier);
    pthread_barrier_wait(barrier);
    exit(OWN_STATUS);
}

static void with_exit_handlers(void) {
    atexit(in_exit_handler);
    counts_in_destructor = true;
}

static void work_and_exit(int signal_number) {
    work(signal_number == SIGTERM);
    _exit(OWN_STATUS);
}

static void inside_signal_handler(void) {
    signal(SIGTERM, work_and_exit);
    raise(SIGTERM);
}

static NOINLINE void march(volatile char *place) {
    for (;;)
        *place++ = 1;
}

/* The loop completes as many turns as the argument says. */
static void by_fault_in_endless_loop(void) {
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
    march(pages + page - number(0));
}

static NOINLINE void spin(volatile long *turns) {
    for (;;)
        ++*turns;
}

/* Prints how many turns the loop had begun when it was killed. */
static void by_kill_in_endless_loop(void) {
    volatile long *turns =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0)
        spin(turns);
    while (*turns < BATCH)
        sched_yield();
    int status;
    CHECK(kill(child, SIGKILL) == 0 && wait(&status) == child && WTERMSIG(status) == SIGKILL);
    printf("%ld\n", *turns);
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(by_return),
        SCENARIO(by_exit),
        SCENARIO(by_immediate_exit),
        SCENARIO(by_quick_exit),
        SCENARIO(by_abort),
        SCENARIO(by_crash),
        SCENARIO(by_stack_overflow),
        SCENARIO(by_signal),
        SCENARIO(by_exec),
        SCENARIO(by_exec_of_itself),
        SCENARIO(by_pthread_exit),
        SCENARIO(with_threads_running),
        SCENARIO(with_exit_handlers),
        SCENARIO(inside_signal_handler),
        SCENARIO(by_fault_in_endless_loop),
        SCENARIO(by_kill_in_endless_loop),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
