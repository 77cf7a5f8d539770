/* The malloc family under names of our own, and the fast paths that C++'s operators share. */
#ifndef COBRA_RUNTIME_HEAP_HEAP_H
#define COBRA_RUNTIME_HEAP_HEAP_H

#include "runtime/heap/owner.h"

#pragma GCC visibility push(hidden)

void *cobra_heap_malloc(size_t size);
void cobra_heap_free(void *block);
void *cobra_heap_calloc(size_t count, size_t size);
void *cobra_heap_realloc(void *block, size_t size);
void *cobra_heap_memalign(size_t alignment, size_t size);
void *cobra_heap_aligned_alloc(size_t alignment, size_t size);
int cobra_heap_posix_memalign(void **result, size_t alignment, size_t size);
size_t cobra_heap_malloc_usable_size(void *block);
int cobra_heap_malloc_trim(size_t pad);

/* Frees anything but a block that is in use in one of this thread's pages. */
void cobra_heap_free_other(void *block);

/* Takes a small block from the current page, if that has one. */
COBRA_HEAP_INLINE bool cobra_heap_try_malloc(size_t size, void **result) {
    return COBRA_HEAP_LIKELY(size <= COBRA_HEAP_SMALL) &&
           cobra_heap_page_pop(cobra_heap_self->current[cobra_heap_class_of(size)], result);
}

COBRA_HEAP_INLINE void cobra_heap_free_inline(void *block) {
    if (COBRA_HEAP_LIKELY(cobra_heap_in_range(block))) {
        cobra_heap_page *page = cobra_heap_page_of(block);
        if (COBRA_HEAP_LIKELY(COBRA_HEAP_LOAD(page->owner) == cobra_heap_self) &&
            cobra_heap_is_in_use(page, block)) {
            cobra_heap_link(block, page->free);
            page->free = (uintptr_t)block;
            if (COBRA_HEAP_UNLIKELY(--page->countdown == 0))
                cobra_heap_page_drained(page);
            return;
        }
    }
    if (block)
        cobra_heap_free_other(block);
}

/* A size whose small blocks all have this alignment, or SIZE_MAX. */
COBRA_HEAP_INLINE size_t cobra_heap_aligned_size(size_t alignment, size_t size) {
    size_t mask = alignment - 1;
    if (size > COBRA_HEAP_SMALL || mask >= COBRA_HEAP_SMALL || (alignment & mask))
        return SIZE_MAX;
    return size ? (size + mask) & ~mask : alignment;
}

#pragma GCC visibility pop

/* The program's own definition wins over such a one. */
#define COBRA_HEAP_PUBLIC __attribute__((weak, visibility("default")))

#endif
