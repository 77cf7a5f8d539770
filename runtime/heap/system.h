/* The allocator that the program would have without the heap: glibc's, or one that is linked or
 * preloaded. It gets the large blocks, and all calls if the heap stands down. */
#ifndef COBRA_RUNTIME_HEAP_SYSTEM_H
#define COBRA_RUNTIME_HEAP_SYSTEM_H

#include "runtime/heap/page.h"

#pragma GCC visibility push(hidden)

typedef struct {
    void *(*malloc)(size_t size);
    void (*free)(void *block);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    int (*posix_memalign)(void **result, size_t alignment, size_t size);
    size_t (*malloc_usable_size)(void *block);
    int (*malloc_trim)(size_t pad);
    bool is_known;
} cobra_heap_allocator;

extern cobra_heap_allocator cobra_heap_next;

/* The definition of a symbol that the executable's own hides, or NULL. */
void *cobra_heap_find_next(const char *name);

__attribute__((cold)) void cobra_heap_find_system(void);

/* The first call comes before any constructor, so there is only one thread. */
COBRA_HEAP_INLINE const cobra_heap_allocator *cobra_heap_system(void) {
    if (COBRA_HEAP_UNLIKELY(!cobra_heap_next.is_known))
        cobra_heap_find_system();
    return &cobra_heap_next;
}

/* Writes a line, made of two parts, to standard error. */
void cobra_heap_say(const char *start, const char *end);

#pragma GCC visibility pop

#endif
