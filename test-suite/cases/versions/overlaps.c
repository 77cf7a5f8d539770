/* Loops that fill an array while they read their divisor and bound from memory. With an argument,
 * these lie at every place in and around the array. */
#include "../common.h"

enum { COUNT = 40, MARGIN = 3, CELLS = COUNT + 2 * MARGIN };

typedef uint32_t Map(uint32_t);

static uint32_t bump(uint32_t x) {
    return x + 30;
}

NOINLINE void upward(uint32_t *cells, Map *map, const uint32_t *divisor, const int *count) {
    for (int i = 0; i < *count; i++)
        cells[i] = map(cells[i]) / *divisor;
}

NOINLINE void downward(uint32_t *cells, const uint32_t *divisor, int count) {
    for (uint32_t *at = cells + count; at != cells; at--)
        at[-1] = (at[-1] + 30) / *divisor + 1;
}

NOINLINE void by_bytes(unsigned char *bytes, const uint32_t *divisor, size_t count) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (unsigned char)((bytes[i] + 300U) / *divisor | 1);
}

static uint32_t cells[CELLS];
static uint64_t sum;

static void check_and_refill(uint32_t *divisor, uint32_t *count) {
    for (size_t i = 0; i < CELLS; i++) {
        sum = sum * 31 + cells[i];
        cells[i] = (uint32_t)i * 3;
    }
    *count = COUNT;
    *divisor = 7;
}

static void run(uint32_t *divisor, uint32_t *count) {
    static Map *volatile map = bump;
    static volatile int length = COUNT;
    check_and_refill(divisor, count);
    upward(cells + MARGIN, map, divisor, (const int *)count);
    check_and_refill(divisor, count);
    downward(cells + MARGIN, divisor, length);
    check_and_refill(divisor, count);
    by_bytes((unsigned char *)(cells + MARGIN) - 1, divisor, length * sizeof *cells + 2);
}

int main(int argc, char **argv) {
    static uint32_t divisor, count;
    (void)argv;
    for (size_t place = 0; place < CELLS; place++) {
        run(argc > 1 ? &cells[place] : &divisor, &count);
        run(&divisor, argc > 1 ? &cells[place] : &count);
    }
    check_and_refill(&divisor, &count);
    printf("%llu\n", (unsigned long long)sum);
}
