#include "cobra-opt/explain/what_if/rivals.h"

#include <libiberty/libiberty.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/clock.h"

enum { WARMING_PASSES = 2, WAIT_MICROSECONDS = 500 };

struct cobra_rivals {
    cobra_load load;
    atomic_bool is_over;
    atomic_size_t pieces; /* that have been begun */
    size_t warm_pieces;
    double start;
    int count;
    pthread_t threads[];
};

static void *press(void *shared) {
    cobra_rivals *self = shared;
    while (!self->is_over)
        cobra_load_step(&self->load, self->pieces++);
    return NULL;
}

/* Returns 0 or an errno. */
static int add_thread(cobra_rivals *self, int cpu) {
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    int cause = pthread_create(&self->threads[self->count], &attributes, press, self);
    pthread_attr_destroy(&attributes);
    self->count += !cause;
    return cause;
}

cobra_rivals *cobra_rivals_start(const cpu_set_t *cpus, cobra_load load, cobra_error *error) {
    cobra_rivals *self = xcalloc(1, sizeof *self + CPU_COUNT(cpus) * sizeof(pthread_t));
    self->load = load;
    for (int cpu = 0, cause; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, cpus) && (cause = add_thread(self, cpu))) {
            cobra_rivals_stop(self);
            cobra_fail(error, "cannot start a thread on processor %d: %s", cpu, strerror(cause));
            return NULL;
        }
    }
    while (self->pieces <= WARMING_PASSES * load.bytes / COBRA_PIECE_BYTES)
        usleep(WAIT_MICROSECONDS);
    self->start = cobra_now_in_seconds();
    self->warm_pieces = self->pieces;
    return self;
}

double cobra_rivals_stop(cobra_rivals *rivals) {
    double bytes = (double)(rivals->pieces - rivals->warm_pieces) * COBRA_PIECE_BYTES;
    double rate = bytes / (cobra_now_in_seconds() - rivals->start);
    rivals->is_over = true;
    for (int i = 0; i < rivals->count; i++)
        pthread_join(rivals->threads[i], NULL);
    free(rivals);
    return rate;
}
