#include "cobra-opt/explain/what_if/stressors.h"

#include <libiberty/libiberty.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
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

enum { WARMING_PASSES = 2, WAIT_MICROSECONDS = 500 };

struct cobra_stressors {
    cobra_load load;
    atomic_bool is_over;
    atomic_size_t pieces; /* that have been begun */
    size_t warm_pieces;
    double start;
    int count;
    pthread_t threads[];
};

static void *run_stressor(void *shared) {
    cobra_stressors *self = shared;
    while (!self->is_over)
        cobra_load_step(&self->load, self->pieces++);
    return NULL;
}

/* Returns 0 or an errno. */
static int add_thread(cobra_stressors *self, int cpu) {
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    int cause = pthread_create(&self->threads[self->count], &attributes, run_stressor, self);
    pthread_attr_destroy(&attributes);
    self->count += !cause;
    return cause;
}

cobra_stressors *cobra_stressors_start(const cpu_set_t *cpus, cobra_load load, cobra_error *error) {
    cobra_stressors *self = xcalloc(1, sizeof *self + CPU_COUNT(cpus) * sizeof(pthread_t));
    self->load = load;
    for (int cpu = 0, cause; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, cpus) && (cause = add_thread(self, cpu))) {
            cobra_stressors_stop(self);
            cobra_fail(error, "cannot start a thread on processor %d: %s", cpu, strerror(cause));
            return NULL;
        }
    }
    while (self->pieces <= WARMING_PASSES * load.bytes / COBRA_PIECE_BYTES)
        usleep(WAIT_MICROSECONDS);
    self->start = cobra_now_in_seconds();
    self->warm_pieces = self->pieces;
    return self;
}

double cobra_stressors_stop(cobra_stressors *stressors) {
    double bytes = (double)(stressors->pieces - stressors->warm_pieces) * COBRA_PIECE_BYTES;
    double rate = bytes / (cobra_now_in_seconds() - stressors->start);
    stressors->is_over = true;
    for (int i = 0; i < stressors->count; i++)
        pthread_join(stressors->threads[i], NULL);
    free(stressors);
    return rate;
}
