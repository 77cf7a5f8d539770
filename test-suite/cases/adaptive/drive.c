/* Usage: drive THREADS [LIBRARY]
 * Runs mixed_work() of shared_state.cc in each thread until the input closes, and checks every
 * result. Then it says how many threads ran new code. The command `r` loads the library anew. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "commands.h"

enum { SEEDS = 64, MOST_THREADS = 8 };

uint64_t mixed_work(unsigned seed) __attribute__((weak));
unsigned long check_state(unsigned long own, unsigned long all) __attribute__((weak));

static uint64_t (*work)(unsigned) = mixed_work;
static unsigned long (*check)(unsigned long, unsigned long) = check_state;
static uint64_t expected[SEEDS];
static atomic_bool must_stop;
static atomic_ulong all_calls, threads_in_new_code;
static unsigned thread_count;

UNCHANGING static void *run_thread(void *unused) {
    unsigned long calls = 0;
    while (!must_stop) {
        for (unsigned seed = 0; seed < SEEDS; seed++, calls++)
            require(work(seed) == expected[seed], "a result");
        usleep(500 * thread_count);
    }
    threads_in_new_code += check(calls, 0) > 0;
    all_calls += calls;
    return unused;
}

UNCHANGING static void *note_results(void *unused) {
    for (unsigned seed = 0; seed < SEEDS; seed++)
        expected[seed] = work(seed);
    all_calls = SEEDS;
    return unused;
}

UNCHANGING static int run_threads(void) {
    pthread_t threads[MOST_THREADS];
    pthread_create(threads, NULL, note_results, NULL);
    pthread_join(threads[0], NULL);
    must_stop = threads_in_new_code = 0;
    for (unsigned i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, run_thread, NULL);
    answer("ready");
    char line[2] = "";
    require(read(STDIN_FILENO, line, sizeof line) >= 0, "a read was interrupted");
    must_stop = 1;
    for (unsigned i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    check(0, all_calls);
    printf("%lu", threads_in_new_code);
    answer(" in new code");
    return line[0];
}

int main(int argc, char **argv) {
    thread_count = argument(argc, argv, 1, 1);
    for (int command = 'r'; command == 'r';) {
        void *library = argc > 2 ? dlopen(argv[2], RTLD_NOW) : NULL;
        if (library) {
            work = dlsym(library, "mixed_work");
            check = dlsym(library, "check_state");
        }
        command = run_threads();
        if (library)
            dlclose(library);
    }
}
