#include "monitor/contexts/full_stacks.h"

#include <sys/ioctl.h>

/* The kernel takes a copy's full size from the ring, however little it fills. The last, with its
 * header, fits in 16 pages. */
enum { FIRST_COPY = 8000, COPY_GROWTH = 2, LARGEST_COPY = 64000 };

/* Walking takes about 200 ns a frame, so this holds it to 0.2% of the thread's time. */
enum { PERIOD_A_FRAME = 100000 };

/* Slightly off a multiple, so that full-stack samples do not keep step with the other samples. */
static uint64_t period_for(uint64_t sample_period) {
    return COBRA_SAMPLES_A_FULL_STACK * sample_period + sample_period / 7;
}

static void open_event(cobra_full_stacks *full_stacks, uint32_t copy_size) {
    full_stacks->event = cobra_clock_event(full_stacks->period);
    full_stacks->event.attr.mmap = full_stacks->event.attr.mmap2 = 0;
    cobra_ask_for_stack(&full_stacks->event.attr, copy_size);
    if (cobra_event_open(&full_stacks->event, full_stacks->tid, &full_stacks->opened) &&
        !cobra_ring_map(&full_stacks->ring, full_stacks->opened.descriptor,
                        full_stacks->ring_pages))
        cobra_event_close(&full_stacks->opened);
}

/* The first full-stack samples come as fast as samples, which can tell little until then. */
void cobra_full_stacks_start(cobra_full_stacks *full_stacks, pid_t tid, uint64_t sample_period,
                             size_t ring_pages) {
    *full_stacks =
        (cobra_full_stacks){.tid = tid, .ring_pages = ring_pages, .period = sample_period};
    open_event(full_stacks, FIRST_COPY);
}

void cobra_full_stacks_stop(cobra_full_stacks *full_stacks) {
    if (full_stacks->ring.control)
        cobra_event_close(&full_stacks->opened);
    cobra_ring_unmap(&full_stacks->ring);
}

static void copy_more(cobra_full_stacks *full_stacks) {
    uint32_t size = full_stacks->event.attr.sample_stack_user * COPY_GROWTH;
    if (size > LARGEST_COPY || size > full_stacks->ring.size)
        return;
    cobra_full_stacks_stop(full_stacks);
    open_event(full_stacks, size);
}

static void set_period(cobra_full_stacks *full_stacks, uint64_t period) {
    bool is_near = period < full_stacks->period * 3 / 2 && full_stacks->period < period * 3 / 2;
    if (!is_near && !ioctl(full_stacks->opened.descriptor, PERF_EVENT_IOC_PERIOD, &period))
        full_stacks->period = period;
}

void cobra_full_stacks_drain(cobra_full_stacks *full_stacks, uint64_t sample_period,
                             const cobra_code_map *code, cobra_height_map *map, cobra_walk *walk) {
    cobra_raw_record raw;
    cobra_perf_record record;
    cobra_stack stack;
    size_t count = 0, frames = 0;
    bool fell_short = false;
    while (full_stacks->ring.control && cobra_ring_take(&full_stacks->ring, &raw)) {
        if (!cobra_perf_decode(&full_stacks->event.attr, raw.bytes, raw.size, &record) ||
            record.kind != COBRA_PERF_SAMPLE || !cobra_stack_of(&record.sample, &stack))
            continue;
        cobra_unwind(code, &stack, walk);
        cobra_infer_context(map, walk, true);
        count++;
        frames += walk->count;
        fell_short |= walk->end == COBRA_WALK_SHORT &&
                      cobra_cursor_left(&stack.bytes) == full_stacks->event.attr.sample_stack_user;
    }
    if (!count)
        return;
    uint64_t usual = period_for(sample_period), affordable = frames / count * PERIOD_A_FRAME;
    set_period(full_stacks, affordable > usual ? affordable : usual);
    if (fell_short)
        copy_more(full_stacks);
}
