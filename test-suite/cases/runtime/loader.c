/* Loads builds of library.c, which its arguments name. It may be built plain or instrumented. */
#include "scenario.h"

static void load_all(void) {
    work(1);
    for (char **path = arguments; *path; path++)
        use_library(*path);
}

static void *load_and_unload(void *path) {
    CHECK(dlclose(use_library(path)) == 0);
    return NULL;
}

/* Prints the growth of memory in KiB. */
static void reload(void) {
    load_and_unload(arguments[0]);
    long before = status_figure("VmSize:");
    for (int i = 1; i < number(1); i++)
        load_and_unload(arguments[0]);
    CHECK(!dlopen(arguments[0], RTLD_NOW | RTLD_NOLOAD));
    printf("%ld\n", status_figure("VmSize:") - before);
}

static void *outlive_library(void *barrier) {
    load_and_unload(arguments[0]);
    pthread_barrier_wait(barrier);
    return load_and_unload(arguments[0]);
}

static void unload_under_threads(void) {
    pthread_barrier_t *barrier = new_barrier(4);
    pthread_t threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start(outlive_library, barrier);
    for (size_t i = 0; i < LENGTH(threads); i++)
        join(threads[i]);
}

static void *load_together(void *barrier) {
    use_library(arguments[0]);
    pthread_barrier_wait(barrier);
    return use_library(arguments[0]);
}

static void fork_and_load(pthread_barrier_t *barrier) {
    pid_t child = fork_to(load_together, barrier);
    load_together(barrier);
    reap(child);
}

static void fork_while_loaded(void) {
    use_library(arguments[0]);
    fork_and_load(new_barrier(2));
}

static void fork_while_unloaded(void) {
    load_and_unload(arguments[0]);
    fork_and_load(new_barrier(2));
}

static void load_after_moving(void) {
    use_library(arguments[0]);
    CHECK(mkdir("elsewhere", 0755) == 0 && chdir("elsewhere") == 0 && clearenv() == 0);
    use_library(arguments[1]);
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(load_all),
        SCENARIO(reload),
        SCENARIO(unload_under_threads),
        SCENARIO(fork_while_loaded),
        SCENARIO(fork_while_unloaded),
        SCENARIO(load_after_moving),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
