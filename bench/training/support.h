/* What the generated micro-benchmarks call. It is built without probes. */
#ifndef TRAINING_SUPPORT_H
#define TRAINING_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

/* `bytes` of random bits; of doubles near one; and of a cycle through all cache lines, in which
 * the first word of each holds the index of the next. Sizes are powers of two. */
void *random_bits(size_t bytes);
void *random_doubles(size_t bytes);
void *random_cycle(size_t bytes);

typedef struct {
    void *(*prepare)(size_t bytes);
    size_t bytes;
    int threads;
    uint64_t (*run)(void *data, uint64_t bytes, uint64_t seed, int thread);
} benchmark;

extern const benchmark benchmarks[];

#endif
