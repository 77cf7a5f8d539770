/* Programs whose calling contexts are known. Usage: callers SCENARIO
 * `spin` is called from everywhere, so only its context tells who spent the time. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, disable_tail_calls))
#define INLINED static inline __attribute__((always_inline))

/* More than any sample copies, so that what lies above it must be inferred. */
#define WALL 3000

static _Thread_local volatile unsigned sink;

static long used_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Works for this much CPU time, on any machine. */
APART void spin(long ms) {
    for (long end = used_ms() + ms; used_ms() < end;)
        for (int i = 0; i < 100000; i++)
            sink++;
}

APART void behind_wall(long ms) {
    volatile char wall[WALL];
    wall[ms % WALL] = 0;
    spin(ms);
}

/* These have frames of one size, so all their callees collide. */
APART void left(long ms) {
    behind_wall(ms);
}
APART void right(long ms) {
    behind_wall(ms);
}

APART void wide(long ms) {
    volatile char room[200];
    room[ms % 200] = 0;
    behind_wall(ms);
}

APART void heights(void) {
    for (int i = 0; i < 4; i++) {
        left(15);
        wide(45);
    }
}

APART void collide(void) {
    for (int i = 0; i < 8; i++) {
        left(15);
        right(15);
    }
}

APART void pong(int depth);
APART void ping(int depth) {
    depth ? pong(depth) : spin(20);
}
APART void pong(int depth) {
    ping(depth - 1);
}

APART void recurse(void) {
    for (int depth = 1; depth < 300; depth += 25)
        ping(depth);
}

INLINED void inner(void) {
    spin(100);
}
INLINED void outer(void) {
    inner();
}
APART void inlined(void) {
    outer();
}

APART int compare(const void *a, const void *b) {
    spin(40);
    return *(const int *)a - *(const int *)b;
}

APART void callback(void) {
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
}

APART void handler(int number __attribute__((unused))) {
    spin(100);
}

APART void interrupt(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

APART void nap(void) {
    usleep(300000);
}
APART void *sleeper(void *unused) {
    return spin(30), nap(), unused;
}
APART void *worker(void *unused) {
    return spin(200), unused;
}

APART void threads(void) {
    pthread_t both[2];
    pthread_create(&both[0], NULL, sleeper, NULL);
    pthread_create(&both[1], NULL, worker, NULL);
    pthread_join(both[0], NULL);
    pthread_join(both[1], NULL);
}

APART void library(void) {
    spin(30);
    void (*relay)(void (*)(long)) = dlsym(dlopen("./relay.so", RTLD_NOW), "relay");
    relay(spin);
}

APART unsigned mix(unsigned x, int is_odd) {
    for (int i = 0; i < 1000000; i++) {
        if (*(volatile int *)&is_odd)
            sink = x = x * x * x * x * x + 3; /* ODD */
        else
            sink += x = (x ^ x >> 7) * x * x * 9; /* EVEN */
    }
    return x;
}

APART void odd(void) {
    mix(sink, 1);
}
APART void even(void) {
    mix(sink, 0);
}

APART void paths(void) {
    while (used_ms() < 300) {
        odd();
        even();
    }
}

enum { CELLS = 1 << 25 };

APART unsigned chase(const unsigned *cells, unsigned mask) {
    unsigned at = sink & mask;
    for (unsigned i = 0; i < 100000; i++)
        at = (cells[at] + at * 1664525 + 1013904223) & mask; /* MISSES HERE */
    return at;
}

APART void far(const unsigned *cells) {
    sink = chase(cells, CELLS - 1);
}
APART void near(const unsigned *cells) {
    sink = chase(cells, 255);
}

APART void misses(void) {
    unsigned *cells = memset(malloc(CELLS * sizeof *cells), 4, CELLS * sizeof *cells);
    for (long end = used_ms() + 300; used_ms() < end;) {
        far(cells);
        near(cells);
    }
}

#define SCENARIO(name) {#name, name}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(heights),  SCENARIO(collide),   SCENARIO(recurse), SCENARIO(inlined),
                     SCENARIO(callback), SCENARIO(interrupt), SCENARIO(threads), SCENARIO(library),
                     SCENARIO(paths),    SCENARIO(misses)};
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
            if (!strcmp(argv[word], scenarios[i].name))
                scenarios[i].run();
    puts("done");
}
