/* Writes the first inputs of trace_fuzzer into the current folder. */
#include <stdio.h>

#include "path-numbering/trace_coder.h"
#include "profile/format/trace_layout.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/profile_files.h"
#include "test-suite/unit/support/scratch.h"

enum { SEEDS = 20, CODED = 200, FRESH = 20, COUNTERS = 8 };

static uint32_t random_event(void) {
    uint32_t mark = random_below(8) ? COBRA_EVENT_PLAIN : random_below(COBRA_EVENT_RESUMES + 1);
    return (1 + random_below(COUNTERS)) << COBRA_EVENT_MARK_BITS | mark;
}

static cobra_buffer random_segment(void) {
    uint32_t events[CODED];
    for (int i = 0; i < CODED; i++)
        events[i] = i > 3 && random_below(4) ? events[i - 3] : random_event();
    uint8_t coded[1024] = {0};
    size_t size = sizeof coded;
    cobra_trace_encode(scratch_array(cobra_trace_model_size(), 1), events, CODED, coded, &size);
    cobra_batch_header batch = {CODED, (uint32_t)size};
    size = (size + sizeof batch - 1) & -sizeof batch;
    cobra_segment_header segment = {1, 0, sizeof batch + size};
    return joined(joined(bytes_of(&segment, sizeof segment), bytes_of(&batch, sizeof batch)),
                  bytes_of(coded, size));
}

int main(void) {
    for (int number = 0; number < SEEDS; number++) {
        char name[32];
        snprintf(name, sizeof name, "seed-%d", number);
        seed_random(number);
        uint8_t fields[4 + FRESH] = {number % 2, 1, CODED, FRESH};
        for (int i = 0; i < FRESH; i++)
            fields[4 + i] = (uint8_t)random_event();
        cobra_buffer seed = joined(bytes_of(fields, sizeof fields), random_segment());
        write_file(name, seed.bytes, seed.size);
        scratch_clear(NULL);
    }
}
