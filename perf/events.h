/* The events that are sampled, and how one is opened. */
#ifndef COBRA_PERF_EVENTS_H
#define COBRA_PERF_EVENTS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "profile/observations/facts.h"

/* An event that measures latency samples loads of all sorts, and their data source tells whether
 * each is a miss or a coherence miss as well. */
enum {
    COBRA_MEASURES_TIME = 1,
    COBRA_MEASURES_MISSES = 2,
    COBRA_MEASURES_COHERENCE = 4,
    COBRA_MEASURES_LATENCY = 8,
    COBRA_MEASURES_MEMORY =
        COBRA_MEASURES_MISSES | COBRA_MEASURES_COHERENCE | COBRA_MEASURES_LATENCY,
};

typedef struct {
    char name[96];
    struct perf_event_attr attr;
    unsigned measures;
    uint64_t leader; /* the config of an event of the same PMU that must lead its group, or zero */
    bool is_accounted; /* its samples also go into the cycle accounts, as `accounted` */
    cobra_accounted_event accounted;
} cobra_event;

/* An event that is open on one thread. */
typedef struct {
    int descriptor;
    int leader; /* or -1 */
} cobra_open_event;

/* perf_event_open on one thread, which is the caller if `tid` is zero. -1, with errno, if the
 * kernel refuses. */
int cobra_perf_event_open(const struct perf_event_attr *attr, pid_t tid, int group);

/* Opens the event, with its leader. False, with errno, if the kernel refuses. */
bool cobra_event_open(const cobra_event *event, pid_t tid, cobra_open_event *opened);
void cobra_event_close(const cobra_open_event *opened);

/* Opens the event on the calling thread, and closes it. Gives 0, or the kernel's errno. */
int cobra_event_try(const cobra_event *event);

/* The thread's own clock. Its samples do not hold their period, in nanoseconds. */
cobra_event cobra_clock_event(uint64_t period);

/* Fires at each write to the counter at `address`. It starts disabled. */
cobra_event cobra_watchpoint_event(uint64_t address, bool with_registers);

/* What an event measures, as far as its encoding tells; zero if it does not. `is_intel` says
 * whether raw codes are Intel's. */
unsigned cobra_event_measures(const struct perf_event_attr *attr, bool is_intel);

/* Takes from the sampled loads what has an event of its own, so that no miss counts twice. */
void cobra_share_out_measures(cobra_event *events, size_t count);

#endif
