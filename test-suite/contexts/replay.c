/* Shows what the monitor would infer for each sample of `perf record --call-graph dwarf`, so that
 * it can be checked against perf's own unwinding. Usage: replay_contexts PERF_DATA [WINDOW]
 *
 * Each sample is cut to the window, and no sample is its own full-stack sample. For a recording at
 * 1 kHz, the rates are the monitor's after a thread's first second. So there are four passes, each
 * with its own quarter of the samples and a new map. A line holds the time, the certainty and the
 * calls. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/import/perf_file.h"
#include "monitor/contexts/context_sampler.h"
#include "support/sort.h"

enum { PASSES = 4, FULL_STACK_STEP = PASSES * COBRA_SAMPLES_A_FULL_STACK, RECORDS_A_POLL = 100 };

/* As <asm/perf_regs.h> numbers them. */
#if defined(__x86_64__)
enum { FP = 6, LINK = 8, SP = 7, IP = 8 };
#else
enum { FP = 29, LINK = 30, SP = 31, IP = 32 };
#endif

typedef struct {
    uint64_t time;
    uint32_t tid;
    cobra_stack stack;
} moment;

static cobra_recording recording;
static cobra_code_map code;
static cobra_buffer moments;
static cobra_contexts contexts;
static cobra_walk walk;

static uint64_t register_of(cobra_cursor registers, uint64_t mask, unsigned number) {
    size_t earlier = (size_t)__builtin_popcountll(mask & ((UINT64_C(1) << number) - 1));
    cobra_take_bytes(&registers, earlier * sizeof(uint64_t));
    return cobra_take_fixed(&registers, sizeof(uint64_t));
}

static bool visit(void *unused, size_t event, const cobra_perf_record *record, cobra_cursor bytes,
                  cobra_error *error) {
    (void)unused, (void)bytes;
    if (record->kind == COBRA_PERF_MAPPING && record->in_user_mode)
        cobra_code_map_add_live(&code, 0, &record->mapping);
    if (record->kind != COBRA_PERF_SAMPLE || !record->sample.stack.next)
        return true;
    cobra_cursor registers = record->sample.registers;
    uint64_t mask = recording.events[event].attr.sample_regs_user;
    size_t size = cobra_cursor_left(&record->sample.stack);
    uint8_t *copy = cobra_pool_array(&recording.pool, size, 1, error);
    if (!copy)
        return false;
    memcpy(copy, record->sample.stack.next, size);
    moment next = {record->time, record->tid,
                   .stack = {register_of(registers, mask, IP), register_of(registers, mask, SP),
                             register_of(registers, mask, FP), register_of(registers, mask, LINK),
                             .bytes = {copy, copy + size, false}}};
    cobra_put_bytes(&moments, &next, sizeof next);
    return !moments.failed || cobra_out_of_memory(error);
}

static void show(cobra_height_map *map, const moment *sample, size_t window) {
    cobra_stack stack = sample->stack;
    if (cobra_cursor_left(&stack.bytes) > window)
        stack.bytes.end = stack.bytes.next + window;
    cobra_unwind(&code, &stack, &walk);
    cobra_inference found = cobra_infer_context(map, &walk, false);
    const cobra_context *chain[COBRA_MAX_CONTEXT_DEPTH];
    uint32_t depth = cobra_context_chain(found.context, chain);
    printf("%" PRIu64 "\t%d", sample->time, found.certainty);
    for (uint32_t i = 0; i < depth; i++)
        printf("\t%s", chain[i]->name);
    putchar('\n');
}

static void replay(const moment *all, size_t count, size_t pass, size_t window) {
    cobra_height_map map = {.contexts = &contexts};
    for (size_t first = 0; first < count; first += RECORDS_A_POLL) {
        size_t end = first + RECORDS_A_POLL < count ? first + RECORDS_A_POLL : count;
        for (size_t i = first + pass + PASSES / 2; i < end; i += FULL_STACK_STEP) {
            cobra_unwind(&code, &all[i].stack, &walk);
            cobra_infer_context(&map, &walk, true);
        }
        for (size_t i = first + pass; i < end; i += PASSES)
            show(&map, &all[i], window);
    }
    cobra_height_map_clear(&map);
}

static int by_thread_and_time(const void *left, const void *right) {
    const moment *a = left, *b = right;
    return a->tid != b->tid ? COBRA_COMPARE(a->tid, b->tid) : COBRA_COMPARE(a->time, b->time);
}

int main(int argc, char **argv) {
    cobra_error error = {"usage: replay_contexts PERF_DATA [WINDOW]"};
    if (argc < 2 ||
        !cobra_read_perf_file(argv[1], &recording, (cobra_record_visitor){visit, NULL}, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    size_t window = argc > 2 ? strtoul(argv[2], NULL, 10) : COBRA_STACK_WINDOW;
    moment *all = (moment *)moments.bytes;
    size_t count = moments.size / sizeof *all;
    if (count)
        qsort(all, count, sizeof *all, by_thread_and_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].tid == all[first].tid)
            end++;
        for (size_t pass = 0; pass < PASSES; pass++)
            replay(all + first, end - first, pass, window);
    }
    return EXIT_SUCCESS;
}
