#include "runtime/heap/system.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/core/os.h"
#include "runtime/heap/symbols.h"

/* In a static link there is nothing to look up. These names bring in libc's allocator, whose
 * malloc, free and realloc replace ours. Its other functions are weak, so ours must call them. */
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
__attribute__((weak)) int __posix_memalign(void **result, size_t alignment, size_t size);
__attribute__((weak)) size_t __malloc_usable_size(void *block);
__attribute__((weak)) int __malloc_trim(size_t pad);

cobra_heap_allocator cobra_heap_next;

#ifdef __x86_64__
#define FIRST_VERSION "GLIBC_2.2.5"
#define C11_VERSION "GLIBC_2.16"
#else
#define FIRST_VERSION "GLIBC_2.17"
#define C11_VERSION FIRST_VERSION
#endif

static void *clearing_error(void *found) {
    while (!found && dlerror()) /* the second call frees the message */
        continue;
    return found;
}

void *cobra_heap_find_next(const char *name) {
    return clearing_error(dlsym(RTLD_NEXT, name));
}

/* glibc's libc_malloc_debug.so can be found only by version, and other allocators only without. */
static void *find(const char *name, const char *version, void *fallback) {
    void *found = cobra_heap_find_next(name);
    if (found && strcmp(cobra_heap_image_name(found), LIBC_SO) == 0)
        found = clearing_error(dlvsym(RTLD_NEXT, name, version));
    return found ? found : fallback;
}

void cobra_heap_find_system(void) {
    cobra_heap_next = (cobra_heap_allocator){
        .malloc = find("malloc", FIRST_VERSION, NULL),
        .free = find("free", FIRST_VERSION, NULL),
        .realloc = find("realloc", FIRST_VERSION, NULL),
        .calloc = find("calloc", FIRST_VERSION, __libc_calloc),
        .memalign = find("memalign", FIRST_VERSION, __libc_memalign),
        .aligned_alloc = find("aligned_alloc", C11_VERSION, __libc_memalign),
        .posix_memalign = find("posix_memalign", FIRST_VERSION, __posix_memalign),
        .malloc_usable_size = find("malloc_usable_size", FIRST_VERSION, __malloc_usable_size),
        .malloc_trim = find("malloc_trim", FIRST_VERSION, __malloc_trim),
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
