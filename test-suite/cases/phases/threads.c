/* Two workers a phase, while the main thread waits: in a both stir, in b both divide, and in c
 * one does each. */
#include <pthread.h>
#include <stdatomic.h>

#include "kernels.h"

enum { WORKERS = 2 };

static double length_ms;
static atomic_int is_over; /* once either has used that much CPU time */

static void *work(void *divides) {
    while (!is_over && thread_ms() < length_ms)
        divides ? divide(7 + !length_ms) : stir();
    is_over = 1;
    return NULL;
}

static void run_phase(char letter, double ms) {
    pthread_t workers[WORKERS];
    length_ms = ms;
    is_over = 0;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, letter == 'b' || (letter == 'c' && i) ? "" : NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

int main(int argc, char **argv) {
    return run_schedule(argc, argv, run_phase);
}
