#include "runtime/heap/system.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/core/os.h"

/* In a static link there is nothing to look up. These names bring in libc's allocator, whose
 * malloc, free and realloc replace ours. Its other functions are weak, so ours must call them. */
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
__attribute__((weak)) int __posix_memalign(void **result, size_t alignment, size_t size);
__attribute__((weak)) size_t __malloc_usable_size(void *block);
__attribute__((weak)) int __malloc_trim(size_t pad);

cobra_heap_allocator cobra_heap_next;

void *cobra_heap_find_next(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    while (!found && dlerror()) /* the second call frees the message */
        continue;
    return found;
}

static void *find_or(const char *name, void *fallback) {
    void *found = cobra_heap_find_next(name);
    return found ? found : fallback;
}

void cobra_heap_find_system(void) {
    cobra_heap_next = (cobra_heap_allocator){
        .malloc = cobra_heap_find_next("malloc"),
        .free = cobra_heap_find_next("free"),
        .realloc = cobra_heap_find_next("realloc"),
        .calloc = find_or("calloc", __libc_calloc),
        .memalign = find_or("memalign", __libc_memalign),
        .aligned_alloc = find_or("aligned_alloc", __libc_memalign),
        .posix_memalign = find_or("posix_memalign", __posix_memalign),
        .malloc_usable_size = find_or("malloc_usable_size", __malloc_usable_size),
        .malloc_trim = find_or("malloc_trim", __malloc_trim),
        .is_known = true,
    };
}

void cobra_heap_say(const char *start, const char *end) {
    struct iovec parts[] = {{(void *)start, strlen(start)}, {(void *)end, strlen(end)}, {"\n", 1}};
    COBRA_OS(SYS_writev, STDERR_FILENO, parts, sizeof parts / sizeof *parts);
}

void cobra_heap_abort(const char *message) {
    cobra_heap_say("cobra: heap: ", message);
    abort();
}
