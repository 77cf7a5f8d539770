#include "cobra-opt/explain/what_if/loads.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "profile/machine.h"
#include "support/clock.h"

enum { PIECE_LINES = COBRA_PIECE_BYTES / COBRA_CACHE_LINE_BYTES, HUGE_PAGE = 2 << 20 };

uint8_t *cobra_load_memory(size_t bytes) {
    size_t room = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    uint8_t *memory = aligned_alloc(HUGE_PAGE, room);
    if (!memory)
        return NULL;
    madvise(memory, room, MADV_HUGEPAGE);
    return memset(memory, 1, room);
}

/* Enough independent work to feel a second thread on the core. */
static void calculate(void) {
    uint64_t a = 1, b = 2, c = 3, d = 4, e = 5;
    for (uint64_t i = 0; i < PIECE_LINES; i++) {
        a += i, b ^= i, c -= i, d += a, e ^= b;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e));
    }
}

/* Triangular numbers reach each line once, since their count is a power of two. */
static void hold(const volatile uint8_t *piece) {
    for (size_t i = 0, line = 0; i < PIECE_LINES; line += ++i)
        (void)piece[line % PIECE_LINES * COBRA_CACHE_LINE_BYTES];
}

static void stream(const volatile uint8_t *piece) {
    for (size_t line = 0; line < PIECE_LINES; line++)
        (void)piece[line * COBRA_CACHE_LINE_BYTES];
}

static void flood(uint8_t *piece) {
    for (uint8_t *at = piece; at < piece + COBRA_PIECE_BYTES; at += 16)
#ifdef __x86_64__
        _mm_stream_si128((__m128i *)at, _mm_set1_epi8(1));
#else
        __asm__ volatile("stnp %0, %0, [%0]" : : "r"(at) : "memory");
#endif
}

void cobra_load_step(const cobra_load *load, size_t piece) {
    if (load->kind == COBRA_LOAD_ARITHMETIC) {
        calculate();
        return;
    }
    double start = load->duty < 1 ? cobra_now_in_seconds() : 0;
    uint8_t *memory = load->memory + piece * COBRA_PIECE_BYTES % load->bytes;
    if (load->kind == COBRA_LOAD_HOLD)
        hold(memory);
    else if (load->kind == COBRA_LOAD_STREAM)
        stream(memory);
    else
        flood(memory);
    if (load->duty < 1)
        for (double end = start + (cobra_now_in_seconds() - start) / load->duty;
             cobra_now_in_seconds() < end;)
            continue;
}
