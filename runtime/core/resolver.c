/* A static x86-64 program runs its ifunc resolvers before it has a thread pointer. One that calls
 * instrumented code of another file borrows one, which libc replaces moments later. */
#include <elf.h>
#include <sys/auxv.h>

#include "runtime/core/abi.h"
#include "runtime/core/os.h"

#if defined(__x86_64__)
#include <asm/prctl.h>

/* Room for what libc keeps above the thread pointer, such as the stack guard. */
#define THREAD_RECORD_SIZE 4096

static size_t thread_local_size(void) {
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (segments[i].p_type == PT_TLS)
            return (segments[i].p_memsz + segments[i].p_align + THREAD_RECORD_SIZE) &
                   -(size_t)THREAD_RECORD_SIZE;
    return 0;
}

void COBRA_BEFORE_RESOLVER(void) {
    void **pointer = NULL;
    if (COBRA_OS(SYS_arch_prctl, ARCH_GET_FS, &pointer) || pointer)
        return;
    size_t below = thread_local_size();
    pointer = (void **)((char *)cobra_os_memory(NULL, below + THREAD_RECORD_SIZE) + below);
    *pointer = pointer;
    COBRA_OS(SYS_arch_prctl, ARCH_SET_FS, pointer);
}
#else
void COBRA_BEFORE_RESOLVER(void) {}
#endif
