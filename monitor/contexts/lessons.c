#include "monitor/contexts/lessons.h"

#include <sys/ioctl.h>

/* The kernel takes a copy's full size from the ring, however little it fills. The last, with its
 * header, fits in 16 pages. */
enum { FIRST_COPY = 8000, COPY_GROWTH = 2, LARGEST_COPY = 64000 };

/* Walking takes about 200 ns a frame, so this holds it to 0.2% of the thread's time. */
enum { PERIOD_A_FRAME = 100000 };

/* Slightly off a multiple, so that lessons do not keep step with the other samples. */
static uint64_t period_for(uint64_t sample_period) {
    return COBRA_SAMPLES_A_LESSON * sample_period + sample_period / 7;
}

static void open_event(cobra_lessons *lessons, uint32_t copy_size) {
    lessons->event = cobra_clock_event(lessons->period);
    lessons->event.attr.mmap = lessons->event.attr.mmap2 = 0;
    cobra_ask_for_stack(&lessons->event.attr, copy_size);
    if (cobra_event_open(&lessons->event, lessons->tid, &lessons->opened) &&
        !cobra_ring_map(&lessons->ring, lessons->opened.descriptor, lessons->ring_pages))
        cobra_event_close(&lessons->opened);
}

/* The first lessons come as fast as samples, which can tell little until then. */
void cobra_lessons_start(cobra_lessons *lessons, pid_t tid, uint64_t sample_period,
                         size_t ring_pages) {
    *lessons = (cobra_lessons){.tid = tid, .ring_pages = ring_pages, .period = sample_period};
    open_event(lessons, FIRST_COPY);
}

void cobra_lessons_stop(cobra_lessons *lessons) {
    if (lessons->ring.control)
        cobra_event_close(&lessons->opened);
    cobra_ring_unmap(&lessons->ring);
}

static void copy_more(cobra_lessons *lessons) {
    uint32_t size = lessons->event.attr.sample_stack_user * COPY_GROWTH;
    if (size > LARGEST_COPY || size > lessons->ring.size)
        return;
    cobra_lessons_stop(lessons);
    open_event(lessons, size);
}

static void set_period(cobra_lessons *lessons, uint64_t period) {
    bool is_near = period < lessons->period * 3 / 2 && lessons->period < period * 3 / 2;
    if (!is_near && !ioctl(lessons->opened.descriptor, PERF_EVENT_IOC_PERIOD, &period))
        lessons->period = period;
}

void cobra_lessons_drain(cobra_lessons *lessons, uint64_t sample_period, const cobra_code_map *code,
                         cobra_height_map *map, cobra_walk *walk) {
    cobra_raw_record raw;
    cobra_perf_record record;
    cobra_stack stack;
    size_t count = 0, frames = 0;
    bool fell_short = false;
    while (lessons->ring.control && cobra_ring_take(&lessons->ring, &raw)) {
        if (!cobra_perf_decode(&lessons->event.attr, raw.bytes, raw.size, &record) ||
            record.kind != COBRA_PERF_SAMPLE || !cobra_stack_of(&record.sample, &stack))
            continue;
        cobra_unwind(code, &stack, walk);
        cobra_infer_context(map, walk, true);
        count++;
        frames += walk->count;
        fell_short |= walk->end == COBRA_WALK_SHORT &&
                      cobra_cursor_left(&stack.bytes) == lessons->event.attr.sample_stack_user;
    }
    if (!count)
        return;
    uint64_t usual = period_for(sample_period), affordable = frames / count * PERIOD_A_FRAME;
    set_period(lessons, affordable > usual ? affordable : usual);
    if (fell_short)
        copy_more(lessons);
}
