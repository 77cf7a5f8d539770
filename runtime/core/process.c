#include "runtime/core/process.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/core/text.h"

#define PROCESS_MAGIC (0xc0b7a000u + COBRA_ABI_VERSION)

/* Images export no symbol, so they meet at an address: just below the executable, where nothing
 * else has reason to be. Further places serve other versions, or step past a neighbour. */
#define MEETING_STEP ((uintptr_t)256 << 10)
#define MEETING_PLACES 6

#define ARENA_SIZE ((size_t)64 << 10)

enum { UNLOCKED, LOCKED, CONTENDED };

void *cobra_process_allocate(cobra_process *process, size_t size) {
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (size > (size_t)(process->arena_end - process->arena)) {
        process->arena = cobra_os_memory(NULL, size + ARENA_SIZE);
        process->arena_end = process->arena + size + ARENA_SIZE;
    }
    process->arena += size;
    return process->arena - size;
}

const char *cobra_process_copy(cobra_process *process, const char *string) {
    size_t size = cobra_text_length(string) + 1;
    cobra_text copy = cobra_text_in(cobra_process_allocate(process, size), size);
    cobra_text_add(&copy, string);
    return copy.start;
}

static const char *copy_variable(cobra_process *process, const char *assignment) {
    for (char **entry = environ; entry && *entry && !process->is_secure; entry++) {
        const char *value = cobra_text_after(*entry, assignment);
        if (value)
            return *value ? cobra_process_copy(process, value) : NULL;
    }
    return NULL;
}

/* getauxval() sets errno only for an entry that the kernel did not supply. It supplies these. */
static cobra_process *set_up(cobra_process *process) {
    process->pid = (int)COBRA_OS(SYS_getpid);
    process->page_size = getauxval(AT_PAGESZ);
    process->is_secure = getauxval(AT_SECURE);
    process->sentinel = cobra_os_memory(NULL, process->page_size);
    process->sentinel->is_current = true;
    COBRA_OS(SYS_madvise, process->sentinel, process->page_size, MADV_WIPEONFORK);
    process->error_stream = cobra_os_file_id(STDERR_FILENO, "");
    process->root = cobra_os_file_id(AT_FDCWD, "/");
    process->chosen_folder = copy_variable(process, "COBRA_PROFILE=");
    if (COBRA_OS(SYS_getcwd, process->path, sizeof process->path) > 0 && process->path[0] == '/')
        process->start_folder = cobra_process_copy(process, process->path);
    atomic_store_explicit(&process->magic, PROCESS_MAGIC, memory_order_release);
    return process;
}

static bool take_place(void *place) {
    long mapped = COBRA_OS(SYS_mmap, place, sizeof(cobra_process), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (mapped > 0 && mapped != (long)place)
        COBRA_OS(SYS_munmap, mapped, sizeof(cobra_process));
    return mapped == (long)place;
}

/* The first call in an image comes from a constructor, which the loader serialises. */
cobra_process *cobra_process_get(void) {
    static cobra_process *process;
    if (process)
        return process;
    uintptr_t place = getauxval(AT_PHDR) & -MEETING_STEP;
    for (int i = 0; i < MEETING_PLACES && place > MEETING_STEP; i++) {
        place -= MEETING_STEP;
        if (cobra_os_holds((void *)place, PROCESS_MAGIC))
            return process = (cobra_process *)place;
        if (take_place((void *)place))
            return process = set_up((cobra_process *)place);
    }
    return process = set_up(cobra_os_memory(NULL, sizeof *process));
}

uint64_t cobra_process_lock(cobra_process *process) {
    uint64_t all_signals = ~UINT64_C(0), signal_mask = 0;
    COBRA_OS(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &signal_mask, sizeof signal_mask);
    atomic_uint *lock = &process->sentinel->lock;
    unsigned expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(lock, &expected, LOCKED))
        while (atomic_exchange(lock, CONTENDED) != UNLOCKED)
            COBRA_OS(SYS_futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED);
    return signal_mask;
}

void cobra_process_unlock(cobra_process *process, uint64_t signal_mask) {
    if (atomic_exchange(&process->sentinel->lock, UNLOCKED) == CONTENDED)
        COBRA_OS(SYS_futex, &process->sentinel->lock, FUTEX_WAKE_PRIVATE, 1);
    COBRA_OS(SYS_rt_sigprocmask, SIG_SETMASK, &signal_mask, NULL, sizeof signal_mask);
}
