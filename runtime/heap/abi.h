/* What the link step knows of libcobra_heap.a. */
#ifndef COBRA_RUNTIME_HEAP_ABI_H
#define COBRA_RUNTIME_HEAP_ABI_H

/* A link asks for the first of these to get the heap, and for both to get it without huge pages. */
void cobra_heap_start(int argc, char **argv, char **environment);
extern const char cobra_heap_small_pages;

/* The heap stands down unless every image gets these from it. */
#define COBRA_HEAP_ESSENTIALS(X) X(malloc) X(free) X(calloc) X(realloc) X(malloc_usable_size)

/* It also stands down if an image imports one of these, which would not know of its blocks. */
#define COBRA_HEAP_GLIBC_ONLY                                                                      \
    "mallinfo", "mallinfo2", "mallopt", "malloc_info", "malloc_stats", "mtrace", "mcheck",         \
        "mcheck_pedantic", "mprobe", "__malloc_hook", "__free_hook", "__realloc_hook",             \
        "__libc_free", "__libc_realloc"

#endif
