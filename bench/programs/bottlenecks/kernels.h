/* Kernels with known bottlenecks, which the tree of `explain` is not trained on. Each has a cured
 * form, which does the same items of work without the bottleneck. */
#ifndef KERNELS_H
#define KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))
#define UNUSED __attribute__((unused))
#define MB ((size_t)1 << 20)

typedef struct {
    const char *name, *bottleneck;
    int threads;
    void (*prepare)(void);
    size_t (*run)(int thread); /* returns the items that it did */
} kernel;

/* The function that is judged has the kernel's name. */
#define KERNEL(name, bottleneck, threads, prepare) {#name, bottleneck, threads, prepare, name}

/* Each ends with an empty row. */
extern const kernel memory_kernels[], sharing_kernels[], branch_kernels[], compute_kernels[],
    fetch_kernels[];

extern bool cured;
extern volatile uint64_t sink;

uint64_t next_random(void);
void *zeroed(size_t bytes);
uint8_t *random_bytes(size_t count, unsigned below);
uint32_t *random_numbers(size_t count, uint32_t below);
float *ones(size_t count);

/* Each element names the next, in one cycle through all. `count` is a power of two. */
uint32_t *random_ring(size_t count, size_t spacing);

#endif
