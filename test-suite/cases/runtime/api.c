/* Calls cobra.h. Snapshots go to files that are named after their moment. */
#include "scenario.h"

#include <cobra/cobra.h>

static void snapshot(const char *path) {
    CHECK(cobra_snapshot(path) == 0);
}

static NOINLINE void warm_up(int batches) {
    work(batches);
}

static void drop_warm_up(void) {
    warm_up(5);
    snapshot("warm");
    errno = EDOM;
    cobra_reset();
    CHECK(errno == EDOM);
    work(2);
    snapshot("steady");
    work(1);
}

static void reset_often(void) {
    for (int i = 1; i <= 10; i++) {
        cobra_reset();
        work(i);
    }
}

static void *work_around_reset(void *barrier) {
    work(5);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return work_once(NULL);
}

static void with_threads(void) {
    pthread_barrier_t *barrier = new_barrier(3);
    pthread_t live[] = {start(work_around_reset, barrier), start(work_around_reset, barrier)};
    threads_together(3);
    pthread_barrier_wait(barrier);
    snapshot("warm");
    cobra_reset();
    pthread_barrier_wait(barrier);
    join(live[0]);
    join(live[1]);
    join(start(work_once, NULL));
    snapshot("steady");
}

static void *work_until(void *is_over) {
    while (!*(atomic_bool *)is_over)
        work(1);
    return NULL;
}

/* If a reset ever missed a count or took one twice, the last would not come out even. */
static void while_threads_count(void) {
    atomic_bool is_over = false;
    pthread_t threads[] = {start(work_until, &is_over), start(work_until, &is_over)};
    for (int i = 0; i < 2000; i++) {
        cobra_reset();
        if (i % 500 == 0)
            snapshot("racing");
    }
    is_over = true;
    join(threads[0]);
    join(threads[1]);
    cobra_reset();
    work(1);
}

static void with_libraries(void) {
    use_library(arguments[0]);
    CHECK(dlclose(use_library(arguments[1])) == 0);
    snapshot("warm");
    cobra_reset();
    work(1);
    CHECK(dlclose(use_library(arguments[1])) == 0);
    snapshot("steady");
}

static void *reset_in_child(void *unused) {
    work(2);
    snapshot("child");
    cobra_reset();
    return work_once(unused);
}

static void with_child(void) {
    work(7);
    cobra_reset();
    work(4);
    reap(fork_to(reset_in_child, NULL));
    snapshot("parent");
}

static void reset_on_signal(int signal_number) {
    snapshot("warm");
    if (signal_number == SIGUSR1)
        cobra_reset();
}

static void in_signal_handler(void) {
    signal(SIGUSR1, reset_on_signal);
    work(5);
    raise(SIGUSR1);
    work(1);
}

static void without_descriptors(void) {
    work(5);
    use_up_descriptors();
    cobra_reset();
    work(1);
}

static void after_waiting(void) {
    if (number(0))
        cobra_reset();
    work(5);
    wait_for_test();
    snapshot("warm");
    join(start(work_once, NULL));
    cobra_reset();
    work(1);
    snapshot("steady");
}

static NOINLINE void early_target(int turn) {
    step(turn);
}

static NOINLINE void late_target(int turn) {
    step(turn + 4);
}

static NOINLINE void dispatch(void (*volatile target)(int)) {
    for (int turn = 0; turn < BATCH; turn++)
        target(turn);
}

static void with_call_targets(void) {
    dispatch(early_target);
    cobra_reset();
    dispatch(late_target);
    early_target(0);
    snapshot("steady");
}

/* Prints the result and errno. With no argument the path is NULL. */
static void snapshot_to(void) {
    work(1);
    if (arguments[0] && arguments[1])
        set_limit(RLIMIT_FSIZE, (rlim_t)number(1));
    errno = 0;
    int result = cobra_snapshot(arguments[0]);
    printf("%d %d\n", result, errno);
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(drop_warm_up),        SCENARIO(reset_often),         SCENARIO(with_threads),
        SCENARIO(while_threads_count), SCENARIO(with_libraries),      SCENARIO(with_child),
        SCENARIO(in_signal_handler),   SCENARIO(without_descriptors), SCENARIO(after_waiting),
        SCENARIO(with_call_targets),   SCENARIO(snapshot_to),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
