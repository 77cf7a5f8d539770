/* StatStack against an exact LRU cache, on traces of line numbers. */
#include "analysis/statstack.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/scratch.h"

enum { TRACE_LENGTH = 60000, LINES = 1500 };

typedef uint32_t line_source(uint32_t time);

static uint32_t at_random(uint32_t time __attribute__((unused))) {
    return random_below(LINES);
}

static uint32_t in_a_cycle(uint32_t time) {
    return time % 700;
}

static uint32_t mostly_hot(uint32_t time __attribute__((unused))) {
    return random_below(1 + random_below(1 + random_below(LINES)));
}

static uint32_t scan_beside_a_table(uint32_t time) {
    return time % 2 ? random_below(100) : 100 + time / 16 % (LINES - 100);
}

/* Moves the line to the top, and returns how deep it lay: LINES if it is new. */
static uint32_t lift(uint32_t *stack, uint32_t *height, uint32_t line) {
    uint32_t depth = 0;
    while (depth < *height && stack[depth] != line)
        depth++;
    bool is_new = depth == *height;
    *height += is_new;
    memmove(stack + 1, stack, depth * sizeof *stack);
    stack[0] = line;
    return is_new ? LINES : depth;
}

static void check_against_lru(line_source *next_line) {
    uint32_t stack[LINES], height = 0, at_depth[LINES + 1] = {0}, last_use[LINES] = {0};
    cobra_reuses reuses = {0};
    seed_random(1);
    for (uint32_t time = 1; time <= TRACE_LENGTH; time++) {
        uint32_t line = next_line(time);
        at_depth[lift(stack, &height, line)]++;
        if (last_use[line])
            reuses.reused[cobra_reuse_bucket(time - last_use[line] - 1)]++;
        else
            reuses.first_uses++;
        last_use[line] = time;
    }
    cobra_statstack model;
    cobra_statstack_solve(&model, &reuses);
    for (uint64_t size = 16; size <= LINES; size *= 2) {
        double misses = 0;
        for (uint64_t depth = size; depth <= LINES; depth++)
            misses += at_depth[depth];
        assert_float_equal(cobra_statstack_miss_ratio(&model, &reuses, size * COBRA_LINE_BYTES),
                           misses / TRACE_LENGTH, 0.01);
    }
}

TEST(curves_match_an_exact_cache) {
    line_source *sources[] = {at_random, in_a_cycle, mostly_hot, scan_beside_a_table};
    for (size_t i = 0; i < LENGTH(sources); i++)
        check_against_lru(sources[i]);
}

TEST(a_load_misses_by_what_the_whole_program_does_between_its_uses) {
    cobra_reuses load = {0}, quiet = {0}, streaming = {.first_uses = 1e6};
    uint32_t bucket = cobra_reuse_bucket(1000);
    load.reused[bucket] = quiet.reused[bucket] = streaming.reused[bucket] = 1e3;
    quiet.reused[0] = 1e6;
    cobra_statstack model;
    cobra_statstack_solve(&model, &quiet);
    assert_float_equal(cobra_statstack_miss_ratio(&model, &load, 32 << 10), 0, 0);
    cobra_statstack_solve(&model, &streaming);
    assert_float_equal(cobra_statstack_miss_ratio(&model, &load, 32 << 10), 1, 0);
}

TEST(buckets_cover_all_distances_in_order) {
    for (uint64_t distance = 1; distance < 100000; distance++)
        assert_in_range(cobra_reuse_bucket(distance) - cobra_reuse_bucket(distance - 1), 0, 1);
    assert_int_equal(cobra_reuse_bucket(UINT64_MAX), COBRA_REUSE_BUCKETS - 1);
}

TEST(no_accesses_have_no_misses) {
    cobra_reuses none = {0};
    cobra_statstack model;
    cobra_statstack_solve(&model, &none);
    assert_true(cobra_statstack_miss_ratio(&model, &none, 4096) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(curves_match_an_exact_cache),
        cmocka_unit_test(a_load_misses_by_what_the_whole_program_does_between_its_uses),
        cmocka_unit_test(buckets_cover_all_distances_in_order),
        cmocka_unit_test(no_accesses_have_no_misses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
