/* The cache lines that a process watches. A sampled line is watched until its next use, which gives
 * a reuse distance. If that use is another thread's, and either writes, the line is contested: it
 * is watched a little longer, to see whether the threads' bytes overlap.
 *
 * Threads that take turns on one core hardly ever meet within one reuse. So each line's latest
 * samples are remembered too, and one from another thread starts a contest as well. */
#ifndef COBRA_RUNTIME_MEMORY_LINES_H
#define COBRA_RUNTIME_MEMORY_LINES_H

#include "runtime/memory/abi.h"
#include "runtime/memory/sums.h"

enum { COBRA_WATCH_SET_BITS = 13, COBRA_WATCH_WAYS = 8 };

/* A bit for each byte of a line. */
typedef struct {
    uint64_t used, written;
} cobra_line_bytes;

/* One access. It holds no pointer into an image, which may be unloaded. */
typedef struct {
    const cobra_sums *sums;
    uint64_t unit;
    uint32_t point, discriminator;
    const void *thread;
    uint32_t thread_number;
    uint64_t time; /* by the process's clock */
    cobra_line_bytes bytes;
} cobra_line_use;

typedef struct {
    cobra_line_use use; /* the sample; in a contest, the access that took the line */
    uint64_t weight;
    uint32_t uses_left;      /* of a contest; else zero */
    cobra_line_bytes others; /* in a contest: what the other threads use */
} cobra_line_watch;

/* Whoever finds a set locked passes it by. */
typedef struct {
    uintptr_t lines[COBRA_WATCH_WAYS]; /* zero if free */
    bool is_locked;
    uintptr_t latest_line;
    cobra_line_use latest; /* its bytes are those of all of the thread's samples in a row */
    cobra_line_watch watches[COBRA_WATCH_WAYS];
} cobra_watch_set;

/* Zero at first, and again in a forked child. */
typedef struct {
    int8_t filter[COBRA_FILTER_SIZE]; /* counts watches; each byte belongs to one set */
    uint64_t clock;                   /* accesses of all threads */
    uint64_t samples;
    const void *threads[COBRA_LAST_THREAD_NUMBER]; /* by number */
    cobra_watch_set sets[1 << COBRA_WATCH_SET_BITS];
} cobra_lines;

bool cobra_lines_watches(const cobra_lines *lines, uintptr_t line);

/* Tells the line's watches of a use. */
void cobra_lines_use(cobra_lines *lines, uintptr_t line, const cobra_line_use *use);

/* Records a sample that stands for `weight` accesses, and watches its line. */
void cobra_lines_sample(cobra_lines *lines, uintptr_t line, const cobra_line_use *use,
                        uint64_t weight);

#endif
