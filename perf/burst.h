/* Records the order in which a thread writes a few of its counters, through hardware watchpoints.
 * Of a select, which adds its condition to one counter, it records the values that are written.
 * The kernel ends the burst by itself, so a slow or dead monitor costs the host nothing more. */
#ifndef COBRA_PERF_BURST_H
#define COBRA_PERF_BURST_H

#include <sys/types.h>

#include "perf/stream.h"

/* As many as x86 has debug registers. */
#define COBRA_WATCHPOINTS 4

/* About how many hits a burst has, and the most that are kept. */
enum { COBRA_BURST_HITS = 96, COBRA_MOST_HITS = 2 * COBRA_BURST_HITS };

typedef struct {
    uint64_t address;
    uint64_t increase;               /* lately */
    const volatile uint64_t *select; /* a select's counter, which is watched alone; else NULL */
} cobra_watched_counter;

/* The counter's place in the list that started the burst. For a select, what was added. */
typedef uint8_t cobra_hit;

typedef struct {
    size_t counter_count;
    struct {
        uint64_t address;
        int descriptor;
        uint32_t hits_left;
    } watchpoints[COBRA_WATCHPOINTS];
    cobra_stream leader; /* the first watchpoint, whose ring all share */
    const volatile uint64_t *select;
    uint64_t select_count; /* as last seen */
    bool follows_select;   /* a hit has shown it */
    bool is_over;          /* later hits would have gaps between them */
    size_t hit_count;
    cobra_hit hits[COBRA_MOST_HITS];
} cobra_burst;

/* Starts to watch. The hottest counter must be first. False if the kernel refuses. */
bool cobra_burst_start(cobra_burst *burst, pid_t tid, const cobra_watched_counter *counters,
                       size_t count);

/* Collects the hits so far, and returns whether they are all that will come. */
bool cobra_burst_collect(cobra_burst *burst);

/* Removes the watchpoints. The hits remain. */
void cobra_burst_stop(cobra_burst *burst);

#endif
