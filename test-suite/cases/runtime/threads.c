/* Threads that count at once, come and go, and end in odd ways. */
#include "scenario.h"

static void *work_hard(void *barrier) {
    pthread_barrier_wait(barrier);
    work(number(1));
    pthread_barrier_wait(barrier);
    return NULL;
}

/* Takes the number of threads, and each one's batches. */
static void contend(void) {
    pthread_barrier_t *barrier = new_barrier(number(0));
    pthread_t threads[number(0)];
    for (int i = 0; i < number(0); i++)
        threads[i] = start(work_hard, barrier);
    for (int i = 0; i < number(0); i++)
        join(threads[i]);
}

static void *step_once(void *turn) {
    step((int)(long)turn);
    return NULL;
}

/* Each thread takes one step, four threads at a time. Prints the growth of memory in KiB. */
static void churn(void) {
    threads_together(4);
    long before = status_figure("VmSize:");
    for (long turn = 0; turn < number(0); turn += 4) {
        pthread_t threads[4];
        for (long i = 0; i < 4; i++)
            threads[i] = start(step_once, (void *)i);
        for (long i = 0; i < 4; i++)
            join(threads[i]);
    }
    printf("%ld\n", status_figure("VmSize:") - before);
}

/* No two threads have their storage at one address, so only the kernel can tell who is dead. */
static void on_fresh_stacks(void) {
    const size_t size = 2 << 20;
    for (int i = 0; i < number(0); i++) {
        pthread_attr_t given;
        pthread_t thread;
        pthread_attr_init(&given);
        pthread_attr_setstack(
            &given, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
            size);
        CHECK(pthread_create(&thread, &given, work_once, NULL) == 0);
        join(thread);
    }
}

static pthread_key_t key;

/* Asks to run again, in each of the four rounds that POSIX promises. */
static void destroy_value(void *rounds_left) {
    work(1);
    pthread_setspecific(key, (void *)((long)rounds_left - 1));
}

static void *set_value(void *rounds) {
    pthread_setspecific(key, rounds);
    return NULL;
}

static void in_key_destructors(void) {
    CHECK(pthread_key_create(&key, destroy_value) == 0);
    join(start(set_value, (void *)(long)number(0)));
}

static void clean_up(void *unused) {
    work_once(unused);
}

static void *work_and_block(void *barrier) {
    pthread_cleanup_push(clean_up, NULL);
    work(1);
    pthread_barrier_wait(barrier);
    for (;;)
        pthread_testcancel();
    pthread_cleanup_pop(false);
    return NULL;
}

static void cancelled(void) {
    pthread_barrier_t *barrier = new_barrier(2);
    pthread_t thread = start(work_and_block, barrier);
    pthread_barrier_wait(barrier);
    CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
    threads_together(2);
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(contend),         SCENARIO(churn),
        SCENARIO(on_fresh_stacks), SCENARIO(in_key_destructors),
        SCENARIO(cancelled),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
