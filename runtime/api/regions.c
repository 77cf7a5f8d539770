/* A thread's open regions and its marks lie in one of its blocks, where the monitor reads them.
 * A mark costs one reading of the clock and two short copies: no lock and no system call. */
#include <time.h>

#include "runtime/core/blocks.h"
#include "runtime/core/watch.h"
#include "runtime/include/cobra/cobra.h"
#include "support/clock.h"

static _Thread_local cobra_region_marks *own_marks;

/* The first image stays the first, so every copy of this code in a process finds the same marks. */
static cobra_region_marks *find_marks(cobra_process *process) {
    uint64_t signal_mask = cobra_blocks_lock(process);
    cobra_image *first = NULL;
    for (cobra_image *image = process->images; image; image = image->next)
        first = image->watch ? image : first;
    if (first)
        own_marks = &cobra_block_tail_of(first, cobra_block_of_this_thread(process, first))->marks;
    cobra_process_unlock(process, signal_mask);
    return own_marks;
}

static cobra_region_marks *marks_of_this_thread(void) {
    if (own_marks)
        return own_marks;
    cobra_process *process = cobra_process_get();
    return __atomic_load_n(&process->watches, __ATOMIC_ACQUIRE) ? find_marks(process) : NULL;
}

/* A long name is cut before a character of UTF-8, not inside one. */
static void copy_name(char field[COBRA_MARK_NAME_SIZE], const char *name) {
    size_t length = 0;
    for (; name[length] && length < COBRA_MARK_NAME_SIZE - 1; length++)
        field[length] = name[length];
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    field[length] = '\0';
}

static void mark(cobra_region_marks *marks, uint64_t depth) {
    marks->depth = depth;
    if (depth > COBRA_MOST_NESTED_REGIONS)
        return;
    uint64_t count = marks->count;
    cobra_region_mark *next = &marks->ring[count % COBRA_MARK_RING_SIZE];
    next->time_ns = cobra_clock_ns(CLOCK_MONOTONIC);
    copy_name(next->name, depth ? marks->open[depth - 1] : "");
    __atomic_store_n(&marks->count, count + 1, __ATOMIC_RELEASE);
}

void cobra_region_begin(const char *name) {
    cobra_region_marks *marks = marks_of_this_thread();
    if (!marks)
        return;
    uint64_t depth = marks->depth;
    if (depth < COBRA_MOST_NESTED_REGIONS)
        copy_name(marks->open[depth], name ? name : "");
    mark(marks, depth + 1);
}

void cobra_region_end(void) {
    cobra_region_marks *marks = marks_of_this_thread();
    uint64_t depth = marks ? marks->depth : 0;
    if (depth)
        mark(marks, depth - 1);
}
