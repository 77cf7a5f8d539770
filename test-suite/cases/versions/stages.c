/* One loop calls a callback and divides by a value. Both change over the phases a to f. */
#include "letters.h"

enum { ROWS = 1 << 12 };

typedef uint32_t Map(uint32_t);

typedef struct {
    Map *map;
    uint32_t divisor;
    const uint32_t *rows;
    size_t count;
} Stage;

static uint32_t shift(uint32_t x) {
    return x + 17;
}

static uint32_t fold(uint32_t x) {
    return x ^ x >> 9;
}

static uint32_t triple(uint32_t x) {
    return x * 3;
}

static uint32_t mask(uint32_t x) {
    return x & 0x0f0fffff;
}

static uint32_t invert(uint32_t x) {
    return ~x;
}

static uint32_t halve(uint32_t x) {
    return x / 2 + 1;
}

#ifdef BY_HAND
static inline uint32_t sum_with(const Stage *stage, Map *map, uint32_t divisor) {
    uint32_t sum = 0;
    for (size_t i = 0; i < stage->count; i++)
        sum += map(stage->rows[i]) / divisor;
    return sum;
}
#endif

NOINLINE uint32_t run_stage(const Stage *stage) {
#ifdef BY_HAND
#define TRY(known_map, known_divisor)                                                              \
    if (stage->map == known_map && stage->divisor == known_divisor)                                \
    return sum_with(stage, known_map, known_divisor)
    TRY(shift, 10);
    TRY(fold, 7);
    TRY(triple, 1000);
    TRY(mask, 60);
    TRY(invert, 24);
    TRY(halve, 3);
#endif
    uint32_t sum = 0;
    for (size_t i = 0; i < stage->count; i++)
        sum += stage->map(stage->rows[i]) / stage->divisor;
    return sum;
}

static uint32_t rows[ROWS];
static Stage stages[] = {{shift, 10, rows, ROWS},    {fold, 7, rows, ROWS},
                         {triple, 1000, rows, ROWS}, {mask, 60, rows, ROWS},
                         {invert, 24, rows, ROWS},   {halve, 3, rows, ROWS},
                         {fold, 11, rows, ROWS}};

static uint64_t run_batch(int phase, uint64_t batch) {
    rows[batch % ROWS] += (uint32_t)batch;
    return run_stage(&stages[phase % (sizeof stages / sizeof *stages)]);
}

int main(int argc, char **argv) {
    uint64_t state = seed_of(argc, argv);
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = (uint32_t)next_random(&state);
    return run_letters(argc, argv, run_batch);
}
