/* An allocator that keeps its own tally of calls, in the file "tally", to check the profile by.
 * It calls into library.c, as a real one calls its other files. */
#include "scenario.h"

#include <stdint.h>

enum { HEAP_SIZE = 64 << 20, ALIGNMENT = 16 };

void library_work(int batches);

static _Alignas(ALIGNMENT) char heap[HEAP_SIZE];
static atomic_size_t used;
static atomic_long early_calls, *calls = &early_calls;

static NOINLINE void *carve(size_t size) {
    ++*calls;
    library_work(1);
    size_t start = atomic_fetch_add(&used, (size + 2 * ALIGNMENT - 1) & -ALIGNMENT);
    CHECK(start + size + ALIGNMENT <= HEAP_SIZE);
    memcpy(heap + start, &size, sizeof size);
    return heap + start + ALIGNMENT;
}

void *malloc(size_t size) {
    return carve(size);
}

void *calloc(size_t count, size_t size) {
    return carve(count * size);
}

void *realloc(void *old, size_t size) {
    size_t old_size = old ? *(size_t *)((char *)old - ALIGNMENT) : 0;
    return memcpy(carve(size), old ? old : "", old_size < size ? old_size : size);
}

void free(void *unused) {
    library_work(0);
    (void)unused;
}

__attribute__((constructor)) static void publish_tally(void) {
    int fd = open("tally", O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(fd >= 0 && ftruncate(fd, sizeof *calls) == 0);
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *calls = early_calls;
    close(fd);
}
