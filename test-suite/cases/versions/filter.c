/* A filter whose phases differ only in how predictable its test is.
 *   a  hardly any row passes
 *   b  a coin toss */
#include "letters.h"

enum { BATCH = 1 << 14, POOL = 16, EASY_A_HARD = 4 };

NOINLINE size_t keep_below(const uint32_t *rows, size_t count, uint32_t limit, uint32_t *kept) {
    size_t used = 0;
#ifdef BY_HAND
    if (limit > UINT32_MAX / 8) {
        for (size_t i = 0; i < count; i++) {
            kept[used] = rows[i] * 3;
            used += rows[i] < limit;
        }
        return used;
    }
#endif
    for (size_t i = 0; i < count; i++)
        if (rows[i] < limit)
            kept[used++] = rows[i] * 3;
    return used;
}

static uint32_t *rows, *kept;
static volatile size_t batch_size = BATCH;

static uint64_t run_batch(int phase, uint64_t batch) {
    uint64_t sum = 0;
    for (int round = 0; round < (phase ? 1 : EASY_A_HARD); round++) {
        size_t used = keep_below(rows + (batch + round) % POOL * BATCH, batch_size,
                                 UINT32_MAX / (phase ? 2 : 4096), kept);
        sum += used ? used + kept[used - 1] : 0;
    }
    return sum;
}

int main(int argc, char **argv) {
    uint64_t state = seed_of(argc, argv);
    rows = zeroed(POOL * BATCH, sizeof *rows);
    kept = zeroed(BATCH, sizeof *kept);
    for (size_t i = 0; i < POOL * BATCH; i++)
        rows[i] = (uint32_t)(next_random(&state) >> 16);
    return run_letters(argc, argv, run_batch);
}
