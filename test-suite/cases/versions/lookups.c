/* Hashed look-ups whose phases take the same paths with the same values, and differ in misses.
 *   a  few distinct keys, so their slots stay in the cache
 *   b  keys from all over a table far larger than the cache */
#include "letters.h"

enum { SLOTS = 1 << 24, BATCH = 1 << 13, POOL = 512, FEW = 256, AHEAD = 24, HITS_A_MISS = 6 };

static uint64_t mix(uint64_t key) {
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ULL;
    key = (key ^ key >> 27) * 0x94d049bb133111ebULL;
    return key ^ key >> 31;
}

static inline uint64_t sum_slots(const uint64_t *slots, const uint64_t *keys, size_t count,
                                 int prefetch) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (prefetch)
            HAND_PREFETCH(&slots[mix(keys[i + AHEAD < count ? i + AHEAD : i]) % SLOTS]);
        uint64_t slot = slots[mix(keys[i]) % SLOTS];
        sum = (sum << 1 | sum >> 63) + (slot ^ keys[i]);
    }
    return sum;
}

NOINLINE uint64_t look_up(const uint64_t *slots, const uint64_t *keys, size_t count, int is_far) {
#ifdef BY_HAND
    if (is_far)
        return sum_slots(slots, keys, count, 1);
#endif
    (void)is_far;
    return sum_slots(slots, keys, count, 0);
}

static uint64_t *slots, *near, *far;
static volatile size_t batch_size = BATCH;

static uint64_t run_batch(int phase, uint64_t batch) {
    if (phase)
        return look_up(slots, far + batch % POOL * BATCH, batch_size, 1);
    uint64_t sum = 0;
    for (int round = 0; round < HITS_A_MISS; round++)
        sum += look_up(slots, near, batch_size, 0);
    return sum;
}

int main(int argc, char **argv) {
    uint64_t state = seed_of(argc, argv);
    slots = zeroed(SLOTS, sizeof *slots);
    near = zeroed(BATCH, sizeof *near);
    far = zeroed(POOL * BATCH, sizeof *far);
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = i * state;
    for (size_t i = 0; i < BATCH; i++)
        near[i] = next_random(&state) % FEW;
    for (size_t i = 0; i < POOL * BATCH; i++)
        far[i] = next_random(&state);
    return run_letters(argc, argv, run_batch);
}
