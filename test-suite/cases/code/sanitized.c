/* Correct code that uses each kind of probe from several threads. An argument adds one real bug. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tally.h"

enum { THREADS = 3 };

static int has_bug, raced;

NOINLINE long copy(long size) {
    ENTER();
    char from[16] = "0123456789", to[16] = "";
    memcpy(to, from, (size_t)size % sizeof to);
    if (size % 3)
        MARK();
    return to[4] > '0' ? size : 1;
}

static long (*volatile action)(long) = copy;

static void *work(void *total) {
    ENTER();
    for (long i = 0; i < opaque(1000); i++)
        *(long *)total += action(i);
    if (has_bug)
        raced += (int)opaque(INT_MAX);
    return NULL;
}

int main(int argc, char **argv) {
    (void)argv;
    has_bug = argc > 1;
    pthread_t threads[THREADS];
    long *totals = calloc(THREADS, sizeof *totals);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &totals[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %d\n", totals[opaque(THREADS - 1 + has_bug)], raced);
    free(totals);
}
