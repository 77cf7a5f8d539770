/* The program of the profiles beside it. An edit would make them stale. */
#include <cobra/cobra.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

volatile unsigned sink;
static unsigned rows[1 << 22];

NOINLINE static void even(unsigned i) {
    sink += i;
}

NOINLINE static void odd(unsigned i) {
    sink ^= i;
}

void (*steps[])(unsigned) = {even, even, even, odd};

NOINLINE void divide(unsigned count, unsigned divisor) {
    for (unsigned i = 0; i < count; i++) {
        if (i % 3)
            sink += i / divisor;
        steps[i % 4](i);
    }
}

NOINLINE void gather(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        sink += rows[(sink + i) * 2654435761U >> 10]++;
}

NOINLINE void never(void) {
    sink = 0;
}

static void *work(void *rounds) {
    for (long i = 0; i < *(long *)rounds; i++)
        divide(50, 7);
    for (long i = 0; i < *(long *)rounds; i++)
        gather(8);
    return NULL;
}

int main(int argc, char **argv) {
    long rounds = atol(argv[1]);
    pthread_t thread;
    pthread_create(&thread, NULL, work, &rounds);
    pthread_join(thread, NULL);
    return argc > 2 && cobra_snapshot(argv[2]);
}
