/* A host that watches for traces of the runtime, and takes things away from it. */
#include "scenario.h"

#include <dirent.h>

static int errno_at_start;

static void one_batch(void) {
    work(1);
}

static void with_workers(void) {
    work(1);
    threads_together(2);
    children_together(2);
}

__attribute__((constructor(101))) static void note_errno(int argc) {
    errno_at_start = argc ? errno : 0;
}

static void list_folder(const char *path) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    CHECK(count > 0);
    for (int i = 0; i < count; i++)
        printf("%s ", entries[i]->d_name);
    printf("\n");
}

static void print_state(const char *when) {
    sigset_t blocked, pending;
    stack_t stack;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    sigpending(&pending);
    sigaltstack(NULL, &stack);
    printf("%s: children %d, signal stack %d\n", when, waitpid(-1, NULL, WNOHANG | __WALL),
           stack.ss_flags);
    for (int i = 1; i < NSIG; i++) {
        struct sigaction action = {0};
        sigaction(i, NULL, &action);
        printf("%d%d%d ", action.sa_handler != SIG_DFL, sigismember(&blocked, i),
               sigismember(&pending, i));
    }
    list_folder("/proc/self/fd");
}

/* A plain build must print the same. */
static void describe_process(void) {
    printf("errno %d, threads %ld\n", errno_at_start, status_figure("Threads:"));
    print_state("at first");
    with_workers();
    print_state("at last");
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
}

static void *sleep_soundly(void *unused) {
    CHECK(nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL) == 0);
    return unused;
}

static void sleep_beside_workers(void) {
    pthread_t sleeper = start(sleep_soundly, NULL);
    with_workers();
    sleep_soundly(NULL);
    join(sleeper);
}

static void reuse_descriptors(void) {
    work(1);
    closefrom(3);
    for (int fd = 3; fd < 64; fd++)
        CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0644) == fd);
    threads_together(2);
    children_together(2);
    for (int fd = 3; fd < 64; fd++)
        CHECK(write(fd, "x", 1) == 1);
}

static void load_late(void) {
    use_library(arguments[0]);
}

/* The library's folder cannot be written, and the number of stderr now belongs to a data file. */
static void reuse_error_stream(void) {
    close(STDERR_FILENO);
    CHECK(open("own", O_WRONLY | O_CREAT, 0644) == STDERR_FILENO);
    load_late();
}

static void change_directory(void) {
    work(1);
    CHECK(mkdir("elsewhere", 0755) == 0 && chdir("elsewhere") == 0);
    CHECK(setenv("COBRA_PROFILE", "too-late", true) == 0);
    threads_together(2);
    children_together(2);
}

static void print_process_ids(void) {
    pid_t child = fork_to(work_once, NULL);
    reap(child);
    work(2);
    printf("%d %d\n", getpid(), child);
}

static void serve(void) {
    work(1);
    wait_for_test();
    threads_together(2);
}

static void *churn_until(void *is_over) {
    long batches = 0;
    for (; !*(atomic_bool *)is_over; batches += 4)
        children_together(1), threads_together(1);
    return (void *)batches;
}

/* Prints how many batches it ran while the test kept it waiting. */
static void serve_busily(void) {
    atomic_bool is_over = false;
    work(1);
    pthread_t churner = start(churn_until, &is_over);
    wait_for_test();
    is_over = true;
    printf("%ld\n", 1 + (long)join(churner));
}

static void wait_for_others(void) {
    work(1);
    wait_for_test();
    work(1);
    printf("%d\n", getpid());
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(one_batch),          SCENARIO(with_workers),
        SCENARIO(describe_process),   SCENARIO(sleep_beside_workers),
        SCENARIO(reuse_descriptors),  SCENARIO(load_late),
        SCENARIO(reuse_error_stream), SCENARIO(change_directory),
        SCENARIO(print_process_ids),  SCENARIO(serve),
        SCENARIO(serve_busily),       SCENARIO(wait_for_others),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
