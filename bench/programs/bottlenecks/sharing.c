/* The cure for false sharing is padding, and that for true sharing a copy for each thread. */
#include <stdatomic.h>

#include "kernels.h"

enum { TURNS = 20000, PADDING = 32 };

static _Alignas(256) _Atomic long cells[2 * PADDING];

static void nothing(void) {}

static _Atomic long *neighbouring(int thread) {
    return &cells[thread * (cured ? PADDING : 2)];
}

static _Atomic long *common(int thread) {
    return &cells[thread * (cured ? PADDING : 0)];
}

static size_t count_requests(int thread) {
    _Atomic long *mine = neighbouring(thread);
    for (int i = 0; i < TURNS; i++) {
        mine[0]++;
        mine[1] += i;
    }
    return TURNS;
}

static inline __attribute__((always_inline)) void add_under_lock(_Atomic long *lock) {
    while (atomic_exchange_explicit(lock, 1, memory_order_acquire))
        while (atomic_load_explicit(lock, memory_order_relaxed))
            continue;
    ++*(volatile long *)&lock[1];
    atomic_store_explicit(lock, 0, memory_order_release);
}

static size_t striped_locks(int thread) {
    for (int i = 0; i < TURNS; i++)
        add_under_lock(neighbouring(thread));
    return TURNS;
}

static size_t publish_progress(int thread) {
    _Atomic long *mine = neighbouring(thread);
    for (long i = 0; i < TURNS; i++)
        atomic_store(mine, i);
    return TURNS;
}

static size_t interleaved_bins(int thread) {
    static _Alignas(256) volatile int bins[2 * 1024];
    size_t first = thread * (cured ? 1024 : 1);
    for (uint32_t i = 0; i < 10 * TURNS; i++)
        bins[first + 2 * (i * 0x9e3779b1 >> 25)]++;
    return 10 * TURNS;
}

static size_t count_references(int thread) {
    _Atomic long *references = common(thread);
    for (int i = 0; i < TURNS; i++) {
        atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
        if (atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) < 0)
            sink = 0;
    }
    return TURNS;
}

static size_t one_lock(int thread) {
    for (int i = 0; i < TURNS; i++)
        add_under_lock(common(thread));
    return TURNS;
}

static size_t bump_allocator(int thread) {
    _Atomic long *top = common(thread);
    for (int i = 0; i < TURNS; i++) {
        long old = atomic_load_explicit(top, memory_order_relaxed);
        while (!atomic_compare_exchange_weak(top, &old, (old + 24 + 15) & ~15L))
            continue;
    }
    return TURNS;
}

const kernel sharing_kernels[] = {
    KERNEL(count_requests, "false-sharing", 2, nothing),
    KERNEL(striped_locks, "false-sharing", 2, nothing),
    KERNEL(publish_progress, "false-sharing", 2, nothing),
    KERNEL(interleaved_bins, "false-sharing", 2, nothing),
    KERNEL(count_references, "true-sharing", 2, nothing),
    KERNEL(one_lock, "true-sharing", 2, nothing),
    KERNEL(bump_allocator, "true-sharing", 2, nothing),
    {0},
};
