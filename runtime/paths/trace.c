/* Gives each thread one trace, which all images of the process append to. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/core/blocks.h"
#include "runtime/paths/abi.h"
#include "runtime/paths/trace_file.h"

#define MOST_TRACED_COUNTERS (UINT32_MAX >> COBRA_EVENT_MARK_BITS)

/* Bounds the system calls that a new thread makes among thousands of live ones. */
#define MOST_OWNERS_CHECKED 64

/* The cursor has a page before this, which the kernel zeroes in the child of any fork. So a child's
 * first event finds no room, and begins a file of its own. */
typedef struct cobra_trace {
    struct cobra_trace *next;
    const void *thread;
    uint32_t ring_size;
    cobra_trace_file file;
} cobra_trace;

static cobra_trace_cursor *cursor_of(const cobra_process *process, cobra_trace *trace) {
    return (cobra_trace_cursor *)((char *)trace - process->page_size);
}

static void rewind_cursor(const cobra_process *process, cobra_trace *trace) {
    cobra_trace_cursor *cursor = cursor_of(process, trace);
    cursor->next = (uintptr_t)trace->file.header->fresh;
    cursor->end = (uintptr_t)(trace->file.header + 1);
}

/* Images are numbered from the oldest, which is the last of the list. Returns where the next would
 * start, or zero if events cannot number them all. */
static uint64_t list_images(const cobra_image *newest, cobra_trace_header *header) {
    uint64_t count = 0, end = 1;
    for (const cobra_image *image = newest; image; image = image->next, count++)
        end += image->counter_count;
    if (count > COBRA_MOST_TRACED_IMAGES || end > MOST_TRACED_COUNTERS)
        return 0;
    uint64_t index = count, first = end;
    for (const cobra_image *image = newest; image; image = image->next) {
        header->images[--index].key = image->key;
        header->images[index].first_counter = first -= image->counter_count;
    }
    if (header->image_count < count)
        __atomic_store_n(&header->image_count, (uint16_t)count, __ATOMIC_RELEASE);
    return end;
}

static bool is_current(const cobra_process *process, cobra_trace *trace) {
    return cursor_of(process, trace)->end;
}

static void begin(cobra_process *process, cobra_trace *trace, const char *folder) {
    uint64_t run_started_ns = 0;
    for (cobra_trace *other = process->traces; other && !run_started_ns; other = other->next)
        run_started_ns = is_current(process, other) ? other->file.header->run_started_ns : 0;
    cobra_trace_file_begin(&trace->file, process, folder, trace->ring_size, run_started_ns);
    for (const cobra_image *image = process->images;
         image && !list_images(image, trace->file.header);)
        image = image->next;
    rewind_cursor(process, trace);
}

static cobra_trace *find_orphan(const cobra_process *process) {
    cobra_trace *trace = process->traces;
    for (int checked = 0; trace && checked < MOST_OWNERS_CHECKED; checked++, trace = trace->next)
        if (is_current(process, trace) &&
            COBRA_OS(SYS_tgkill, process->pid, trace->file.header->tid, 0) == -ESRCH)
            return trace;
    return NULL;
}

static cobra_trace *add_trace(cobra_process *process) {
    char *pages = cobra_os_memory(NULL, 2 * process->page_size);
    COBRA_OS(SYS_madvise, pages, process->page_size, MADV_WIPEONFORK);
    cobra_trace *trace = (cobra_trace *)(pages + process->page_size);
    trace->next = process->traces;
    __atomic_store_n(&process->traces, trace, __ATOMIC_RELEASE);
    return trace;
}

/* One with this thread's pointer may be that of a dead thread, whose place in memory it took. The
 * child of a vfork acts for a thread of its parent, and cannot trust any thread id. */
static cobra_trace *trace_of_this_thread(cobra_process *process, const char *folder,
                                         uint32_t ring_size) {
    bool knows_ids = COBRA_OS(SYS_getpid) == process->pid;
    cobra_trace *trace = process->traces;
    while (trace && trace->thread != __builtin_thread_pointer())
        trace = trace->next;
    if (trace && is_current(process, trace) &&
        (!knows_ids || trace->file.header->tid == COBRA_OS(SYS_gettid)))
        return trace;
    if (!trace && !(knows_ids && (trace = find_orphan(process))))
        trace = add_trace(process);
    trace->thread = __builtin_thread_pointer();
    trace->ring_size = ring_size;
    begin(process, trace, folder);
    return trace;
}

cobra_trace_cursor *COBRA_TRACE_ATTACH(cobra_unit_descriptor *unit, cobra_thread_state *state,
                                       uint32_t ring_size) {
    static cobra_trace_cursor nowhere;
    if (!state->block) /* libc is not ready */
        return &nowhere;
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_blocks_lock(process);
    const cobra_image *image = ((const cobra_thread_block *)state->block)->image;
    cobra_trace *trace = trace_of_this_thread(process, image->folder, ring_size);
    uint64_t end = list_images(image, trace->file.header);
    if (end)
        state->first_event = (uint32_t)(end - image->counter_count + unit->first_counter)
                             << COBRA_EVENT_MARK_BITS;
    state->trace = end ? cursor_of(process, trace) : &nowhere;
    cobra_process_unlock(process, signal_mask);
    return state->trace;
}

void COBRA_TRACE_EVENT(cobra_thread_state *state, uint32_t event) {
    if (!state->first_event)
        return;
    cobra_process *process = cobra_process_get();
    cobra_trace_cursor *cursor = state->trace;
    cobra_trace *trace = (cobra_trace *)((char *)cursor + process->page_size);
    uint64_t all_signals = ~UINT64_C(0), signal_mask = 0;
    COBRA_OS(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &signal_mask, sizeof signal_mask);
    if (!is_current(process, trace)) {
        cobra_blocks_lock(process);
        begin(process, trace, trace->file.folder);
        cobra_process_unlock(process, all_signals);
    } else if (cursor->next >= cursor->end) { /* else a handler has made room meanwhile */
        cobra_trace_file_flush(&trace->file);
        rewind_cursor(process, trace);
    }
    *(uint32_t *)cursor->next = event;
    cursor->next += sizeof event;
    COBRA_OS(SYS_rt_sigprocmask, SIG_SETMASK, &signal_mask, NULL, sizeof signal_mask);
}
