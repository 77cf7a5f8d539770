/* Counts five batches here, and five in library.c, whose probes have another layout version. */
#include "scenario.h"

void library_work(int batches);

static void *work_in_both(void *barrier) {
    work(1);
    library_work(1);
    if (barrier)
        pthread_barrier_wait(barrier);
    return NULL;
}

int main(void) {
    pthread_barrier_t *barrier = new_barrier(4);
    work_in_both(NULL);
    pid_t child = fork_to(work_in_both, barrier);
    pthread_t threads[] = {start(work_in_both, barrier), start(work_in_both, barrier)};
    work_in_both(barrier);
    join(threads[0]);
    join(threads[1]);
    reap(child);
    return 0;
}
