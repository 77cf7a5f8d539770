/* The cure is the same values in sorted order. It gains nothing for those that are regular. */
#include "kernels.h"

enum { COUNT = 1 << 19 };

static uint8_t *input, output[COUNT + 8];

static void sort_if_cured(void) {
    size_t counts[256] = {0}, at = 0;
    for (size_t i = 0; cured && i < COUNT; i++)
        counts[input[i]]++;
    for (int value = 0; value < 256; value++)
        while (counts[value]--)
            input[at++] = value;
}

static void make_random(void) {
    input = random_bytes(COUNT + 16, 256);
    sort_if_cured();
}

static void make_alternating(void) {
    input = zeroed(COUNT + 16);
    for (size_t i = 0; i < COUNT; i++)
        input[i] = i % 2 * 255;
    sort_if_cured();
}

static void make_periodic(void) {
    input = zeroed(COUNT + 16);
    for (size_t i = 0; i < COUNT; i++)
        input[i] = "aB 1c,D"[i % 7];
    sort_if_cured();
}

static inline __attribute__((always_inline)) size_t filter(void) {
    const uint8_t *from = input;
    size_t kept = 0;
    for (size_t i = 0; i < COUNT; i++)
        if (from[i] >= 128)
            output[kept++] = from[i];
    sink = kept + output[sink % 8];
    return COUNT;
}

static size_t filter_random(int thread UNUSED) {
    return filter();
}

static size_t filter_alternating(int thread UNUSED) {
    return filter();
}

static inline __attribute__((always_inline)) size_t classify(void) {
    const uint8_t *text = input;
    uint8_t *words = output, *numbers = output + COUNT / 2;
    for (size_t i = 0; i < COUNT; i++) {
        uint8_t letter = text[i] & 127;
        if (letter >= 'a')
            words[i % 64] = letter;
        else if (letter >= 'A')
            *(uint16_t *)&words[i % 64 * 2] = letter + 32;
        else if (letter >= '0')
            *(uint32_t *)&numbers[i % 64 * 4] = letter - '0';
    }
    return COUNT;
}

static size_t classify_random(int thread UNUSED) {
    return classify();
}

static size_t classify_periodic(int thread UNUSED) {
    return classify();
}

static size_t interpret(int thread UNUSED) {
    uint64_t x = 1, y = 2;
    for (const uint8_t *op = input, *end = op + COUNT; op < end; op++) {
        switch (*op >> 5) {
        case 0:
            x += y;
            break;
        case 1:
            y ^= x;
            break;
        case 2:
            x <<= 1;
            break;
        case 3:
            output[0] = x;
            break;
        case 4:
            y += output[1];
            break;
        case 5:
            x = ~x;
            break;
        case 6:
            y -= 7;
            break;
        default:
            sink = y;
        }
    }
    sink = x;
    return COUNT;
}

static long square(long side) {
    return side * side;
}
static long circle(long radius) {
    return 3 * radius * radius;
}
static long triangle(long side) {
    return side * side / 2;
}
static long line(long length) {
    return length & 1;
}
long (*areas[])(long) = {square, circle, triangle, line};

static size_t virtual_calls(int thread UNUSED) {
    long total = 0;
    for (long i = 0; i < COUNT; i++)
        total += areas[input[i] >> 6](i);
    sink = total;
    return COUNT;
}

static size_t decode_varints(int thread UNUSED) {
    uint64_t sum = 0;
    for (const uint8_t *at = input, *end = at + COUNT; at < end;) {
        uint64_t value = 0;
        for (int shift = 0; shift < 28; shift += 7) {
            value |= (uint64_t)(*at & 127) << shift;
            if (*at++ < 128)
                break;
        }
        sum += value;
    }
    sink = sum;
    return COUNT;
}

static size_t insertion_sort(int thread UNUSED) {
    for (size_t first = 0; first < COUNT; first += 8) {
        uint8_t *run = output + first;
        for (int i = 0; i < 8; i++) {
            int j = i;
            for (; j && run[j - 1] > input[first + i]; j--)
                run[j] = run[j - 1];
            run[j] = input[first + i];
        }
    }
    return COUNT;
}

static long accepted, refused;

static NOINLINE void accept(long value) {
    accepted += value;
}
static NOINLINE void refuse(long value) {
    refused ^= value;
}

static size_t route_calls(int thread UNUSED) {
    for (long i = 0; i < COUNT; i++) {
        if (input[i] < 100)
            accept(i);
        else
            refuse(i);
    }
    sink = accepted + refused;
    return COUNT;
}

static size_t escape_text(int thread UNUSED) {
    size_t at = 0;
    for (size_t i = 0; i < COUNT / 2; i++) {
        uint8_t letter = input[2 * i];
        if (letter < 40)
            output[at++] = '\\';
        output[at++] = letter;
    }
    return COUNT;
}

#define MISPREDICTED(name) KERNEL(name, "branch-misprediction", 1, make_random)

const kernel branch_kernels[] = {
    MISPREDICTED(filter_random),
    MISPREDICTED(classify_random),
    MISPREDICTED(interpret),
    MISPREDICTED(virtual_calls),
    MISPREDICTED(decode_varints),
    MISPREDICTED(insertion_sort),
    MISPREDICTED(route_calls),
    MISPREDICTED(escape_text),
    KERNEL(filter_alternating, "none", 1, make_alternating),
    KERNEL(classify_periodic, "none", 1, make_periodic),
    {0},
};
