/* The cure for a chain is to run four side by side, and that for a division to do without it.
 * Kernels with no bottleneck get less data, which should gain nothing. */
#include <math.h>

#include "kernels.h"

enum { COUNT = 2048, PASSES = 64 };

static float *x, *y;
static uint8_t *bytes;
static uint32_t *numbers, crc_table[256];
static size_t length;
volatile uint32_t modulus = 1021;

static void make_data(void) {
    x = ones(4 * COUNT), y = ones(4 * COUNT + 100) + 100;
    bytes = random_bytes(4 * COUNT, 256);
    numbers = random_numbers(4 * COUNT, UINT32_MAX);
    length = cured ? COUNT / 2 : COUNT;
    for (int i = 0; i < 256; i++)
        crc_table[i] = next_random();
}

#define EACH_PASS for (int pass = 0; pass < PASSES; pass++, sink = pass)

/* STEP(state, i) takes one item. */
#define CHAIN(name, type, STEP)                                                                    \
    static NOINLINE type name##_cured(void) {                                                      \
        type s0 = 1, s1 = 2, s2 = 3, s3 = 4;                                                       \
        EACH_PASS                                                                                  \
        for (size_t i = 0; i < COUNT; i += 4)                                                      \
            s0 = STEP(s0, i), s1 = STEP(s1, i + 1), s2 = STEP(s2, i + 2), s3 = STEP(s3, i + 3);    \
        return s0 + s1 + s2 + s3;                                                                  \
    }                                                                                              \
    static size_t name(int thread UNUSED) {                                                        \
        type state = cured ? name##_cured() : 1;                                                   \
        if (!cured)                                                                                \
            EACH_PASS                                                                              \
        for (size_t i = 0; i < COUNT; i++)                                                         \
            state = STEP(state, i);                                                                \
        sink = state;                                                                              \
        return PASSES * COUNT;                                                                     \
    }

#define DOT(sum, i) (sum + x[i] * y[i])
#define FNV(hash, i) ((hash ^ bytes[i]) * 0x100000001b3)
#define CRC(crc, i) (crc_table[(crc ^ bytes[i]) & 255] ^ crc >> 8)
#define HORNER(value, i) (value * 0.5F + x[i])
#define NEWTON(root, i) (0.5F * (root + x[i] / root))

CHAIN(dot_product, float, DOT)
CHAIN(fnv_hash, uint64_t, FNV)
CHAIN(table_crc, uint32_t, CRC)
CHAIN(horner, float, HORNER)
CHAIN(newton_root, float, NEWTON)

static size_t bucket_by_prime(int thread UNUSED) {
    uint32_t buckets = modulus, sum = 0;
    EACH_PASS
    for (size_t i = 0; i < COUNT; i++)
        sum += cured ? (uint64_t)numbers[i] * buckets >> 32 : numbers[i] % buckets;
    sink = sum;
    return PASSES * COUNT;
}

static size_t count_near(int thread UNUSED) {
    size_t near = 0;
    EACH_PASS
    for (size_t i = 0; i < COUNT; i++) {
        double square = (double)x[i] * x[i] + y[i];
        near += cured ? square < 9 : sqrt(square) < 3;
    }
    sink = near;
    return PASSES * COUNT;
}

static size_t saxpy(int thread UNUSED) {
    EACH_PASS
    for (size_t i = 0; i < length; i++)
        y[i] += 1e-9F * x[i];
    return PASSES * length;
}

static size_t multiply_matrices(int thread UNUSED) {
    size_t side = 32, rows = length / 64;
    uint32_t *restrict product = numbers + 2 * COUNT;
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < side; k++)
            for (size_t j = 0; j < side; j++)
                product[i * side + j] += numbers[i * side + k] * numbers[COUNT + k * side + j];
    return rows * side * side;
}

static size_t count_bits(int thread UNUSED) {
    uint32_t total = 0;
    EACH_PASS
    for (size_t i = 0; i < length; i++) {
        uint32_t v = numbers[i] - (numbers[i] >> 1 & 0x55555555);
        v = (v & 0x33333333) + (v >> 2 & 0x33333333);
        total += (v + (v >> 4)) & 0x0f0f0f0f;
    }
    sink = total;
    return PASSES * length;
}

static size_t translate(int thread UNUSED) {
    const uint8_t *from = bytes;
    uint32_t *to = numbers;
    EACH_PASS
    for (size_t i = 0, n = length; i < n; i++)
        to[i] = crc_table[from[i]];
    return PASSES * length;
}

static size_t find_range(int thread UNUSED) {
    uint8_t least = 255, most = 0;
    EACH_PASS
    for (size_t i = 0; i < 4 * length; i++) {
        least = bytes[i] < least ? bytes[i] : least;
        most = bytes[i] > most ? bytes[i] : most;
    }
    sink = most - least;
    return PASSES * 4 * length;
}

static size_t blend_pixels(int thread UNUSED) {
    EACH_PASS
    for (size_t i = 0; i < length; i++) {
        uint32_t top = numbers[i], alpha = top >> 24, under = numbers[COUNT + i];
        numbers[2 * COUNT + i] =
            ((top & 0xff00ff) * alpha + (under & 0xff00ff) * (255 - alpha)) >> 8;
    }
    return PASSES * length;
}

#define SLOW(name) KERNEL(name, "instruction-latency", 1, make_data)
#define FINE(name) KERNEL(name, "none", 1, make_data)

const kernel compute_kernels[] = {
    SLOW(dot_product),       SLOW(fnv_hash),
    SLOW(table_crc),         SLOW(horner),
    SLOW(newton_root),       SLOW(bucket_by_prime),
    SLOW(count_near),        FINE(saxpy),
    FINE(multiply_matrices), FINE(count_bits),
    FINE(translate),         FINE(find_range),
    FINE(blend_pixels),      {0},
};
