/* Samples where the threads of a process are, and adds up their time. */
#ifndef COBRA_OPT_RELINK_HOST_SAMPLER_H
#define COBRA_OPT_RELINK_HOST_SAMPLER_H

#include "cobra-opt/relink/host/host.h"
#include "perf/ring.h"

/* Their rings lock 1.5 MB, which the usual limit allows. */
enum { COBRA_MOST_SAMPLED_THREADS = 128 };

typedef struct {
    pid_t tid;
    int event;
    cobra_ring ring;
    bool is_alive;
} cobra_sampled_thread;

/* A zeroed one samples nothing yet. */
typedef struct {
    bool is_brisk;
    uint64_t departed_ns; /* the time of threads that are no longer sampled */
    size_t count;
    cobra_sampled_thread threads[COBRA_MOST_SAMPLED_THREADS];
} cobra_sampler;

/* Follows the host's threads as they are now. Fails if the kernel lets it sample none. */
bool cobra_sampler_scan(cobra_sampler *sampler, const cobra_host *host, cobra_error *error);
void cobra_sampler_close(cobra_sampler *sampler);

/* Samples come four times as often while something is being decided. */
void cobra_sampler_set_brisk(cobra_sampler *sampler, bool is_brisk);

void cobra_sampler_drain(cobra_sampler *sampler, void (*take)(void *context, uint64_t address),
                         void *context);

/* Exact, unlike the process's clock, which another process sees move only at each tick. */
uint64_t cobra_sampler_time_ns(const cobra_sampler *sampler);

#endif
