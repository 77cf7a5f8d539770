/* Two workers a phase, while the main thread waits: in a both stir, in b both divide, and in c
 * one does each. */
#include <pthread.h>

#include "kernels.h"

enum { WORKERS = 2 };

static double until_ms;

static void *work(void *divides) {
    while (now_ms() < until_ms)
        divides ? divide(7 + !until_ms) : stir();
    return NULL;
}

static void run_phase(char letter, double ms) {
    pthread_t workers[WORKERS];
    until_ms = now_ms() + ms;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, letter == 'b' || (letter == 'c' && i) ? "" : NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

int main(int argc, char **argv) {
    return run_schedule(argc, argv, run_phase);
}
