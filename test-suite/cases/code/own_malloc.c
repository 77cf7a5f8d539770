/* An allocator that the C library, and a new thread, call before any other counted code. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tally.h"

enum { ODD_SIZE = 77, HEADER = 16 };

static _Alignas(HEADER) char arena[1 << 22];
static size_t used;

NOINLINE void *malloc(size_t size) {
    if (size == ODD_SIZE)
        MARK();
    size_t whole = (size + 2 * HEADER - 1) / HEADER * HEADER;
    char *block = arena + __atomic_fetch_add(&used, whole, __ATOMIC_RELAXED);
    memcpy(block, &size, sizeof size);
    return block + HEADER;
}

NOINLINE void free(void *block) {
    (void)block;
}

NOINLINE void *calloc(size_t count, size_t size) {
    return malloc(count * size + (size_t)opaque(0));
}

NOINLINE void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    size_t old_size = old ? *(size_t *)((char *)old - HEADER) : 0;
    return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

UNCOUNTED static void *allocate(void *unused) {
    (void)unused;
    return malloc((size_t)opaque(ODD_SIZE));
}

NOINLINE void in_a_thread(void) {
    ENTER();
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, NULL);
    pthread_join(thread, NULL);
}

int main(void) {
    for (long i = 0; i < opaque(5); i++)
        in_a_thread();
}
