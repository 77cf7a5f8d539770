/* Repeats one micro-benchmark for a time. Usage: PROGRAM INDEX MILLISECONDS */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { HUGE_PAGE = 2 << 20, LINE_WORDS = 8 };

void *random_bits(size_t bytes) {
    size_t room = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    uint64_t *words = aligned_alloc(HUGE_PAGE, room);
    if (!words)
        abort();
    madvise(words, room, MADV_HUGEPAGE);
    for (size_t i = 0; i < room / sizeof *words; i++) {
        uint64_t x = (i + 1) * 0x9e3779b97f4a7c15;
        x = (x ^ x >> 31) * 0xbf58476d1ce4e5b9;
        words[i] = x ^ x >> 29;
    }
    return words;
}

void *random_doubles(size_t bytes) {
    union {
        uint64_t bits;
        double value;
    } *cells = random_bits(bytes);
    for (size_t i = 0; i < bytes / sizeof *cells; i++)
        cells[i].value = 1 + (double)(cells[i].bits % 1024) * 1e-9;
    return cells;
}

/* A congruential generator with these constants has the full period. */
void *random_cycle(size_t bytes) {
    uint64_t *words = random_bits(bytes), lines = bytes / sizeof *words / LINE_WORDS;
    for (uint64_t line = 0; line < lines; line++)
        words[line * LINE_WORDS] = (line * 6364136223846793005 + 1442695041) % lines * LINE_WORDS;
    return words;
}

static const benchmark *chosen;
static void *data;
static long milliseconds;

static void *repeat(void *thread) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    long end = now.tv_sec * 1000 + now.tv_nsec / 1000000 + milliseconds;
    for (uint64_t seed = 1; now.tv_sec * 1000 + now.tv_nsec / 1000000 < end;) {
        seed = chosen->run(data, chosen->bytes, seed, thread != NULL);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    chosen = &benchmarks[atoi(argv[1])];
    milliseconds = atol(argv[2]);
    data = chosen->prepare(chosen->bytes);
    pthread_t other;
    if (chosen->threads > 1 && pthread_create(&other, NULL, repeat, &other))
        return 1;
    repeat(NULL);
    return chosen->threads > 1 && pthread_join(other, NULL);
}
