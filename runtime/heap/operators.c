/* C++'s operators new and delete, under their mangled names. Only a program that calls one gets
 * this file from the archive. The nothrow forms stay with the C++ library, which calls these. */
#include <stdlib.h>
#include <string.h>

#include "runtime/heap/abi.h"
#include "runtime/heap/heap.h"
#include "runtime/heap/symbols.h"
#include "runtime/heap/system.h"

/* libstdc++ and libc++ both have these. */
typedef void (*new_handler)(void);
new_handler get_new_handler(void) __asm__("_ZSt15get_new_handlerv");
_Noreturn void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

/* Each has its name, its parameters, their names, and what the standard has it do by default. */
#define PLAIN_NEWS(X)                                                                              \
    X(_Znwm, (size_t size), (size), allocate_or_throw(size, 0))                                    \
    X(_Znam, (size_t size), (size), _Znwm(size))
#define ALIGNED_NEWS(X)                                                                            \
    X(_ZnwmSt11align_val_t, (size_t size, size_t to), (size, to), allocate_or_throw(size, to))     \
    X(_ZnamSt11align_val_t, (size_t size, size_t to), (size, to), _ZnwmSt11align_val_t(size, to))
#define DELETES(X)                                                                                 \
    X(_ZdlPv, (void *block), (block), free(block))                                                 \
    X(_ZdaPv, (void *block), (block), _ZdlPv(block))                                               \
    X(_ZdlPvm, (void *block, size_t size), (block, size), _ZdlPv(block))                           \
    X(_ZdaPvm, (void *block, size_t size), (block, size), _ZdaPv(block))                           \
    X(_ZdlPvSt11align_val_t, (void *block, size_t to), (block, to), free(block))                   \
    X(_ZdaPvSt11align_val_t, (void *block, size_t to), (block, to),                                \
      _ZdlPvSt11align_val_t(block, to))                                                            \
    X(_ZdlPvmSt11align_val_t, (void *block, size_t size, size_t to), (block, size, to),            \
      _ZdlPvSt11align_val_t(block, to))                                                            \
    X(_ZdaPvmSt11align_val_t, (void *block, size_t size, size_t to), (block, size, to),            \
      _ZdaPvSt11align_val_t(block, to))

/* Whether the heap serves, and neither the program nor a library replaces any operator. If not,
 * each operator calls the one that it hides, which valgrind knows, or else does the default. */
static bool are_all_ours;

static void *allocate_or_throw(size_t size, size_t alignment) {
    for (size = size ? size : 1;;) {
        void *block = NULL;
        if (!alignment)
            block = malloc(size);
        else if (posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size))
            block = NULL;
        if (block)
            return block;
        new_handler handler = get_new_handler();
        if (!handler)
            throw_bad_alloc();
        handler();
    }
}

#define DECLARE(type, name, parameters)                                                            \
    static type our##name parameters;                                                              \
    COBRA_HEAP_PUBLIC type name parameters __attribute__((alias("our" #name)));                    \
    static __typeof__(&(name)) next##name;

#define DEFINE_NEW(name, parameters, arguments, by_default, small_size)                            \
    DECLARE(void *, name, parameters)                                                              \
    static void *our##name parameters {                                                            \
        void *block;                                                                               \
        if (COBRA_HEAP_LIKELY(are_all_ours) && cobra_heap_try_malloc(small_size, &block))          \
            return block;                                                                          \
        return next##name ? next##name arguments : (by_default);                                   \
    }
#define DEFINE_PLAIN_NEW(...) DEFINE_NEW(__VA_ARGS__, size)
#define DEFINE_ALIGNED_NEW(...) DEFINE_NEW(__VA_ARGS__, cobra_heap_aligned_size(to, size))

#define DEFINE_DELETE(name, parameters, arguments, by_default)                                     \
    DECLARE(void, name, parameters)                                                                \
    static void our##name parameters {                                                             \
        if (COBRA_HEAP_LIKELY(are_all_ours))                                                       \
            cobra_heap_free_inline(block);                                                         \
        else if (next##name)                                                                       \
            next##name arguments;                                                                  \
        else                                                                                       \
            (by_default);                                                                          \
    }

PLAIN_NEWS(DEFINE_PLAIN_NEW)
ALIGNED_NEWS(DEFINE_ALIGNED_NEW)
DELETES(DEFINE_DELETE)

static bool is_replacement(const void *hidden) {
    const char *library = cobra_heap_image_name(hidden);
    return hidden && strstr(library, "libstdc++.") != library &&
           strstr(library, "libc++") != library;
}

static void start_operators(int argc, char **argv, char **environment) {
    cobra_heap_start(argc, argv, environment);
    bool is_replaced = false;
#define EXAMINE(name, ...)                                                                         \
    next##name = cobra_heap_find_next(#name);                                                      \
    is_replaced |= is_replacement(next##name) || (name) != our##name;
    PLAIN_NEWS(EXAMINE)
    ALIGNED_NEWS(EXAMINE)
    DELETES(EXAMINE)
    are_all_ours = cobra_heap_is_serving && !is_replaced;
}

static const __typeof__(&start_operators) entry __attribute__((used, section(".preinit_array"))) =
    start_operators;
