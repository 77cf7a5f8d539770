/* Lists the kernels, or runs one and prints its nanoseconds an item.
 * Usage: bottlenecks [NAME MILLISECONDS [cured]] */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "kernels.h"

bool cured;
volatile uint64_t sink;

uint64_t next_random(void) {
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

void *zeroed(size_t bytes) {
    size_t room = (bytes / (2 * MB) + 1) * 2 * MB;
    void *block = aligned_alloc(2 * MB, room);
    if (!block)
        abort();
    madvise(block, room, MADV_HUGEPAGE);
    return memset(block, 0, room);
}

uint8_t *random_bytes(size_t count, unsigned below) {
    uint8_t *bytes = zeroed(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (next_random() >> 32) * below >> 32;
    return bytes;
}

uint32_t *random_numbers(size_t count, uint32_t below) {
    uint32_t *numbers = zeroed(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = (next_random() >> 32) * below >> 32;
    return numbers;
}

float *ones(size_t count) {
    float *values = zeroed(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = 1;
    return values;
}

uint32_t *random_ring(size_t count, size_t spacing) {
    uint32_t *links = zeroed(count * spacing * sizeof *links);
    for (size_t i = 0; i < count; i++)
        links[i * spacing] = (i * 1664525 + 1013904223) & (count - 1);
    return links;
}

static const kernel *chosen;
static double limit_ns;

static double thread_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static double repeat(int thread) {
    double start = thread_ns(), items = 0, elapsed;
    do
        items += (double)chosen->run(thread);
    while ((elapsed = thread_ns() - start) < limit_ns);
    return elapsed / items;
}

static void *repeat_beside(void *unused) {
    repeat(1);
    return unused;
}

int main(int argc, char **argv) {
    const kernel *lists[] = {memory_kernels, sharing_kernels, branch_kernels, compute_kernels,
                             fetch_kernels};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const kernel *next = lists[i]; next->name; next++)
            if (argc < 3)
                printf("%s %s\n", next->name, next->bottleneck);
            else if (!strcmp(next->name, argv[1]))
                chosen = next;
    if (!chosen)
        return argc >= 3;
    limit_ns = 1e6 * atof(argv[2]);
    cured = argc > 3;
    chosen->prepare();
    pthread_t other;
    if (chosen->threads > 1 && pthread_create(&other, NULL, repeat_beside, NULL))
        return 1;
    printf("%g\n", repeat(0));
    return chosen->threads > 1 && pthread_join(other, NULL);
}
