/* Two named phases. In `leans` and `through_a_call` a branch goes opposite ways in them; in
 * `agrees` it does not. */
#include <cobra/cobra.h>

#include "letters.h"

static volatile uint64_t sink;

NOINLINE void leans(uint64_t limit, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        if (i % 64 < limit)
            sink += i;
}

NOINLINE void step(uint64_t i, uint64_t limit) {
    if (i % 64 < limit)
        sink += i;
}

NOINLINE void through_a_call(uint64_t limit, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        step(i, limit);
}

NOINLINE void agrees(uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        if (i % 64)
            sink += i;
}

static uint64_t run_phase(int phase, uint64_t batch) {
    cobra_region_begin(phase ? "mostly" : "seldom");
    for (uint64_t count = 1000 + batch; count < 4000; count++) {
        leans(phase ? 63 : 1, count);
        through_a_call(phase ? 63 : 1, count);
        agrees(count);
    }
    cobra_region_end();
    return sink;
}

int main(int argc, char **argv) {
    return run_letters(argc, argv, run_phase);
}
