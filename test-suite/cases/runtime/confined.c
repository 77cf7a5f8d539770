/* Counts one batch, loses the means to open the profile, and then starts workers. Most scenarios
 * take their kind (threads, children, successors or sandboxed) and their number. */
#include "scenario.h"

static void *hold_and_start_sandbox(void *barrier) {
    CHECK(unshare(CLONE_NEWPID) == 0);
    pid_t first_of_namespace = fork_to(work_together, barrier);
    work_together(barrier);
    reap(first_of_namespace);
    return NULL;
}

/* Each worker counts two batches. */
static void start_workers(const char *kind, int count) {
    if (strcmp(kind, "threads") == 0)
        threads_together(count);
    if (strcmp(kind, "children") == 0)
        children_together(count);
    for (int i = 0; strcmp(kind, "successors") == 0 && i < count; i++)
        children_together(1);
    if (strcmp(kind, "sandboxed") == 0)
        reap(fork_to(hold_and_start_sandbox, new_barrier(count)));
}

static void as_nobody(void) {
    work(1);
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    start_workers(arguments[0], number(1));
}

static void in_chroot(void) {
    work(1);
    CHECK(mkdir("jail", 0755) == 0 && chroot("jail") == 0 && chdir("/") == 0);
    start_workers(arguments[0], number(1));
}

static void without_descriptors(void) {
    work(1);
    use_up_descriptors();
    start_workers(arguments[0], number(1));
}

static void with_no_file_size(void) {
    work(1);
    set_limit(RLIMIT_FSIZE, 0);
    start_workers(arguments[0], number(1));
}

static void as_daemon(void) {
    pid_t parent = getpid();
    if (fork())
        _exit(0);
    while (getppid() == parent)
        sched_yield();
    wait_for_test();
}

static void *stay(void *barrier) {
    work(1);
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
}

/* The workers count one batch each, in turn, so that sharing counters loses none. */
static void past_the_spare(void) {
    pthread_barrier_t *barrier = new_barrier(2);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    work(1);
    use_up_descriptors();
    for (int i = 0; i < number(0); i++) {
        CHECK(pthread_create(&(pthread_t){0}, &small, stay, barrier) == 0);
        pthread_barrier_wait(barrier);
    }
    reap(fork_to(work_once, NULL));
}

static void without_address_space(void) {
    static _Alignas(4096) char stack[256 << 10];
    pthread_attr_t given;
    pthread_t thread;
    pthread_attr_init(&given);
    pthread_attr_setstack(&given, stack, sizeof stack);
    work(1);
    free(*(void *volatile *)&(void *){malloc(1)}); /* pthread_create() needs a heap */
    set_limit(RLIMIT_AS, 0);
    CHECK(pthread_create(&thread, &given, work_once, NULL) == 0);
    join(thread);
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(as_nobody),         SCENARIO(in_chroot),      SCENARIO(without_descriptors),
        SCENARIO(with_no_file_size), SCENARIO(past_the_spare), SCENARIO(without_address_space),
        SCENARIO(as_daemon),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
