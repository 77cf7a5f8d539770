#include "runtime/core/words.h"

#include <stdbool.h>
#include <stddef.h>

/* Only assembly names it. A cobra_value_sampler follows the words. */
__attribute__((used)) _Thread_local int64_t
    COBRA_WORDS[COBRA_WORD_COUNT + sizeof(cobra_value_sampler) / sizeof(int64_t)];
bool COBRA_HAS_WORDS;

typedef struct {
    int64_t offset;
    const int64_t *descriptor; /* a function and its argument; or the offset, in an executable */
} location;

#if defined(__x86_64__)
/* There the thread pointer points to itself. */
int64_t COBRA_WORD_OFFSETS[COBRA_WORD_COUNT] = {0, 0};

static location locate(void) {
    location found;
    __asm__ volatile(COBRA_FIND_WORDS_X86("%%", "$", "mov %%rax, %%rcx\n")
                     : "=a"(found.offset), "=c"(found.descriptor)
                     :
                     : "r11", "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                       "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                       "xmm15");
    return found;
}
#else
/* The ABI reserves that word, and libc leaves it zero. */
int64_t COBRA_WORD_OFFSETS[COBRA_WORD_COUNT] = {8, 8};

static location locate(void) {
    register int64_t offset __asm__("x0");
    register const int64_t *descriptor __asm__("x2");
    __asm__ volatile(COBRA_FIND_WORDS_AARCH64("mov x2, x0\n")
                     : "=r"(offset), "=r"(descriptor)
                     :
                     : "x1", "x30", "cc", "memory");
    return (location){offset, descriptor};
}
#endif

void cobra_words_enable(void) {
    location found = locate();
    /* For static TLS the descriptor's function only returns its argument. */
    bool is_static =
        (int64_t)found.descriptor == found.offset || found.descriptor[1] == found.offset;
    for (int word = 0; is_static && word < COBRA_WORD_COUNT; word++)
        COBRA_WORD_OFFSETS[word] = found.offset + word * (int64_t)sizeof(int64_t);
    __atomic_store_n(&COBRA_HAS_WORDS, true, __ATOMIC_RELEASE);
}

int64_t *cobra_words_of_this_thread(void) {
    if (!__atomic_load_n(&COBRA_HAS_WORDS, __ATOMIC_ACQUIRE))
        return NULL;
    return (int64_t *)((uintptr_t)__builtin_thread_pointer() + (uintptr_t)locate().offset);
}
