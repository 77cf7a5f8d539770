#include "monitor/contexts/full_stacks.h"

/* The kernel takes a copy's full size from the ring, however little it fills. The last, with its
 * header, fits in 16 pages. */
enum { FIRST_COPY = 8000, COPY_GROWTH = 2, LARGEST_COPY = 64000 };

/* Walking takes about 200 ns a frame, so this holds it to 0.2% of the thread's time. */
enum { PERIOD_A_FRAME = 100000 };

/* Slightly off a multiple, so that full-stack samples do not keep step with the other samples. */
static uint64_t period_for(uint64_t sample_period) {
    return COBRA_SAMPLES_A_FULL_STACK * sample_period + sample_period / 7;
}

static void open_stream(cobra_full_stacks *full_stacks, uint64_t period, uint32_t copy_size) {
    cobra_event clock = cobra_clock_event(period);
    cobra_ask_for_stack(&clock.attr, copy_size);
    cobra_stream_close(&full_stacks->stream);
    cobra_stream_open(&full_stacks->stream, &clock, full_stacks->tid, full_stacks->ring_pages);
}

/* The first full-stack samples come as fast as samples, which can tell little until then. */
void cobra_full_stacks_start(cobra_full_stacks *full_stacks, pid_t tid, uint64_t sample_period,
                             size_t ring_pages) {
    *full_stacks = (cobra_full_stacks){.tid = tid, .ring_pages = ring_pages};
    open_stream(full_stacks, sample_period, FIRST_COPY);
}

void cobra_full_stacks_drain(cobra_full_stacks *full_stacks, uint64_t sample_period,
                             const cobra_code_map *code, cobra_height_map *map, cobra_walk *walk) {
    cobra_stream *stream = &full_stacks->stream;
    uint32_t copy_size = stream->event.attr.sample_stack_user;
    cobra_perf_record record;
    cobra_stack stack;
    size_t count = 0, frames = 0;
    bool fell_short = false;
    while (cobra_stream_next(stream, &record)) {
        if (record.kind != COBRA_PERF_SAMPLE || !cobra_stack_of(&record.sample, &stack))
            continue;
        cobra_unwind(code, &stack, walk);
        cobra_infer_context(map, walk, true);
        count++;
        frames += walk->count;
        fell_short |= walk->end == COBRA_WALK_SHORT && cobra_cursor_left(&stack.bytes) == copy_size;
    }
    if (!count)
        return;
    uint64_t usual = period_for(sample_period), affordable = frames / count * PERIOD_A_FRAME;
    uint64_t wanted = affordable > usual ? affordable : usual,
             now = stream->event.attr.sample_period;
    uint32_t larger = copy_size * COPY_GROWTH;
    if (fell_short && larger <= LARGEST_COPY && larger <= stream->ring.size)
        open_stream(full_stacks, wanted, larger);
    else if (wanted >= now * 3 / 2 || now >= wanted * 3 / 2)
        cobra_stream_set_period(stream, wanted);
}
