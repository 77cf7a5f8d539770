/* Signatures, tracking, global phases and prediction, on made-up streams of intervals. */
#include <stdlib.h>

#include "phases/global.h"
#include "phases/interval.h"
#include "phases/predictor.h"
#include "phases/tracker.h"
#include "support/clock.h"
#include "test-suite/unit/support/check.h"

#define MS COBRA_NS_PER_MS
#define STEP_NS (10 * MS)

enum { MOST_INTERVALS = 400, PATHS = 4, COST_PS = 1000 };

/* Each kind has paths of its own. */
static cobra_signature of_kind(uint32_t kind) {
    cobra_signature signature = {.cost_ps = COST_PS};
    for (uint32_t i = 0; i < PATHS; i++)
        cobra_signature_offer_path(&signature,
                                   (cobra_hot_path){kind * PATHS + i, COBRA_WHOLE_SHARE / PATHS});
    return signature;
}

static cobra_signature with_value(uint64_t value, double purity) {
    cobra_signature signature = of_kind(0);
    cobra_signature_offer_value(
        &signature,
        (cobra_hot_value){value, 1, COBRA_WHOLE_SHARE, (uint32_t)(purity * COBRA_WHOLE_SHARE), 0});
    return signature;
}

static cobra_signature with_cost(uint32_t cost_ps) {
    cobra_signature signature = of_kind(0);
    signature.cost_ps = cost_ps;
    return signature;
}

static cobra_signature mixture(cobra_signature a, uint64_t a_weight, cobra_signature b,
                               uint64_t b_weight) {
    return cobra_signature_blend(&a, a_weight, &b, b_weight);
}

/* How many of the two monitors take them for one phase. */
static int votes(cobra_signature a, cobra_signature b) {
    return (cobra_signature_distance_by(COBRA_MONITOR_VECTOR, &a, &b) <= COBRA_SAME_PHASE) +
           (cobra_signature_distance_by(COBRA_MONITOR_WORKING_SET, &a, &b) <= COBRA_SAME_PHASE);
}

TEST(both_monitors_weigh_paths_values_and_cost) {
    assert_int_equal(votes(of_kind(0), of_kind(1)), 0);
    assert_int_equal(votes(of_kind(0), mixture(of_kind(0), 30, of_kind(1), 1)), 2);
    assert_int_equal(votes(with_value(7, 1), with_value(10, 1)), 0);
    assert_int_equal(votes(with_value(7, 0.1), with_value(10, 0.2)), 2);
    assert_int_equal(votes(with_cost(1000), with_cost(2000)), 2);
    assert_int_equal(votes(with_cost(1000), with_cost(5000)), 0);
}

TEST(only_the_vector_sees_a_mild_shift_among_the_same_paths) {
    cobra_signature a = mixture(of_kind(0), 2, of_kind(1), 1);
    cobra_signature b = mixture(of_kind(0), 1, of_kind(1), 2);
    assert_true(cobra_signature_distance_by(COBRA_MONITOR_VECTOR, &a, &b) > COBRA_SAME_PHASE);
    assert_int_equal(votes(a, b), 1);
    assert_int_equal(
        votes(mixture(of_kind(0), 4, of_kind(1), 1), mixture(of_kind(0), 1, of_kind(1), 4)), 0);
}

static cobra_signature random_signature(void) {
    cobra_signature signature = {.cost_ps = (uint32_t)random()};
    for (uint32_t key = 0; key < 200; key += 1 + random() % 4) {
        uint32_t mixed = key * 0x9e3779b1U, share = random() % (COBRA_WHOLE_SHARE / 64);
        cobra_signature_offer_path(&signature, (cobra_hot_path){mixed, share});
        cobra_signature_offer_value(&signature, (cobra_hot_value){random() % 2, mixed, share,
                                                                  random() % COBRA_WHOLE_SHARE, 0});
    }
    return signature;
}

TEST(blends_are_valid_and_distances_symmetric) {
    srandom(1);
    for (int round = 0; round < 200; round++) {
        cobra_signature a = random_signature(), b = random_signature();
        cobra_signature blend = mixture(a, round % 2 ? UINT64_MAX : 0, b, UINT64_MAX >> round % 64);
        assert_true(cobra_signature_is_valid(&a) && cobra_signature_is_valid(&blend));
        assert_true(cobra_signature_distance(&a, &b) == cobra_signature_distance(&b, &a));
        assert_true(cobra_signature_distance(&a, &a) == 0);
        a.paths[1].key = a.paths[0].key;
        b.path_count = COBRA_SIGNATURE_PATHS + 1;
        assert_false(cobra_signature_is_valid(&a) || cobra_signature_is_valid(&b));
    }
}

static struct {
    cobra_phase_table table;
    cobra_tracker tracker;
    size_t fed, settled;
    cobra_interval intervals[MOST_INTERVALS];
    cobra_classification verdicts[MOST_INTERVALS];
} stream;

static void note_verdict(void *owner, cobra_interval *interval, cobra_classification verdict) {
    assert_ptr_equal(owner, &stream);
    assert_ptr_equal(interval, &stream.intervals[stream.settled]);
    stream.verdicts[stream.settled++] = verdict;
}

static int start_stream(void **state) {
    (void)state;
    memset(&stream, 0, sizeof stream);
    cobra_tracker_start(&stream.tracker, &stream.table, note_verdict, &stream);
    return 0;
}

static void feed_as(bool is_aligned, cobra_signature signature, int count) {
    for (int i = 0; i < count; i++, stream.fed++) {
        stream.intervals[stream.fed] = (cobra_interval){
            signature, stream.fed * STEP_NS, (stream.fed + 1) * STEP_NS, STEP_NS, is_aligned};
        cobra_tracker_add(&stream.tracker, &stream.intervals[stream.fed]);
    }
}

static void feed(cobra_signature signature, int count) {
    feed_as(true, signature, count);
}

static void assert_one_phase(void) {
    cobra_tracker_finish(&stream.tracker);
    assert_int_equal(stream.table.count, 1);
    assert_int_equal(stream.settled, stream.fed);
    for (size_t i = 0; i < stream.fed; i++)
        assert_int_equal(stream.verdicts[i].phase, 0);
}

TEST(a_mixed_interval_places_the_border_and_is_no_phase) {
    feed(of_kind(0), 10);
    feed(mixture(of_kind(0), 3, of_kind(1), 7), 1);
    feed(of_kind(1), 10);
    feed(of_kind(0), 3);
    cobra_tracker_finish(&stream.tracker);
    assert_int_equal(stream.table.count, 2);
    assert_int_equal(stream.verdicts[10].before, 0);
    assert_int_equal(stream.verdicts[10].after, 1);
    assert_in_range(stream.verdicts[10].border_ns, 102 * MS, 104 * MS);
    assert_int_equal(stream.verdicts[21].phase, 0);
}

TEST(a_border_is_found_inside_an_interval_that_fitted_the_old_phase) {
    feed(with_value(7, 1), 10);
    feed(with_value(7, 0.8), 1);
    feed(with_value(10, 1), 10);
    assert_int_equal(stream.verdicts[10].phase, 0);
    assert_int_equal(stream.verdicts[10].after, 1);
    assert_in_range(stream.verdicts[10].border_ns, 107 * MS, 109 * MS);
}

TEST(start_up_loops_and_blips_are_no_phases) {
    feed_as(false, of_kind(1), 20);
    feed_as(false, of_kind(2), 8);
    feed(of_kind(0), 10);
    feed(of_kind(3), 3);
    feed(of_kind(0), 10);
    assert_one_phase();
}

TEST(long_and_varied_work_at_start_up_is_a_phase) {
    for (uint32_t kind = 1; kind <= 20; kind++)
        feed(of_kind(kind), 1);
    feed(of_kind(0), 10);
    assert_int_equal(stream.verdicts[19].phase, 0);
    assert_int_equal(stream.verdicts[20].phase, 1);
}

TEST(a_value_that_is_new_in_each_interval_is_no_feature) {
    for (uint64_t value = 0; value < 300; value++)
        feed(with_value(value, 1), 1);
    assert_one_phase();
}

TEST(behaviours_in_quick_turns_are_one_phase) {
    for (uint32_t turn = 0; turn < 150; turn++)
        feed(of_kind(turn % 3), 2);
    assert_one_phase();
}

TEST(a_full_table_takes_the_nearest) {
    for (uint32_t kind = 0; kind < COBRA_MOST_PHASES + 10; kind++)
        feed(of_kind(kind), 5);
    cobra_tracker_finish(&stream.tracker);
    assert_int_equal(stream.table.count, COBRA_MOST_PHASES);
    assert_in_range(stream.verdicts[stream.fed - 1].phase, 0, COBRA_MOST_PHASES - 1);
}

TEST(a_named_region_is_a_phase_at_once_and_takes_in_nothing_else) {
    cobra_signature named = of_kind(0), other = of_kind(1);
    strcpy(named.region, "load");
    strcpy(other.region, "load");
    feed(of_kind(0), 1);
    feed(named, 1);
    feed(other, 1);
    assert_int_equal(stream.verdicts[0].phase, COBRA_NO_PHASE);
    assert_int_equal(stream.verdicts[2].phase, 0);
    assert_int_equal(stream.table.count, 1);
}

TEST(an_interval_waits_for_counts_and_for_a_border) {
    cobra_interval_progress progress = {.cpu_ns = 2000 * MS, .wall_ns = 2000 * MS};
    assert_false(cobra_interval_is_complete(&progress));
    progress.counts = 1000000;
    assert_true(cobra_interval_is_complete(&progress));
    progress.cpu_ns = progress.wall_ns = STEP_NS;
    assert_false(cobra_interval_is_complete(&progress));
    progress.crossed_border = true;
    assert_true(cobra_interval_is_complete(&progress));
}

/* Notes a letter for each 50 ms: a phase's digit, or a dash for idle time. */
static void draw(void *owner, uint32_t phase, uint64_t start_ns, uint64_t end_ns) {
    char *picture = owner;
    assert_int_equal(strlen(picture), start_ns / (50 * MS));
    for (uint64_t at = start_ns / (50 * MS); at < end_ns / (50 * MS); at++)
        picture[at] = (char)(phase == COBRA_NO_PHASE ? '-' : '0' + phase);
}

TEST(lasting_sets_of_busy_threads_are_global_phases) {
    static const cobra_phase_span stretches[] = {
        {0, 200, 0, false},   {0, 150, 0, false},   {150, 500, 1, false}, {200, 300, 1, false},
        {300, 500, 0, false}, {550, 650, 0, false}, {600, 750, 1, true}};
    feed(of_kind(0), 5);
    feed(of_kind(1), 5);
    char picture[20] = "";
    cobra_global global;
    cobra_global_start(&global, &stream.table, draw, picture);
    for (const cobra_phase_span *next = stretches; next < stretches + LENGTH(stretches); next++)
        cobra_global_add(&global, (cobra_phase_span){next->start_ns * MS, next->end_ns * MS,
                                                     next->phase, next->is_light});
    cobra_global_flush(&global);
    assert_string_equal(picture, "0000112222-0011");
    assert_int_equal(stream.table.entries[2].parts, 3);
}

TEST(the_predictor_learns_a_cycle_that_needs_history) {
    static const uint32_t cycle[] = {0, 1, 0, 2, 0, 1, 0, 3};
    cobra_predictor predictor = {0};
    assert_int_equal(cobra_predictor_guess(&predictor), COBRA_NO_PHASE);
    for (size_t i = 0; i < 5 * LENGTH(cycle); i++) {
        if (i >= 2 * LENGTH(cycle))
            assert_int_equal(cobra_predictor_guess(&predictor), cycle[i % LENGTH(cycle)]);
        cobra_predictor_observe(&predictor, cycle[i % LENGTH(cycle)]);
    }
}

#define STREAM_TEST(name) cmocka_unit_test_setup(name, start_stream)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_monitors_weigh_paths_values_and_cost),
        cmocka_unit_test(only_the_vector_sees_a_mild_shift_among_the_same_paths),
        cmocka_unit_test(blends_are_valid_and_distances_symmetric),
        STREAM_TEST(a_mixed_interval_places_the_border_and_is_no_phase),
        STREAM_TEST(a_border_is_found_inside_an_interval_that_fitted_the_old_phase),
        STREAM_TEST(start_up_loops_and_blips_are_no_phases),
        STREAM_TEST(long_and_varied_work_at_start_up_is_a_phase),
        STREAM_TEST(a_value_that_is_new_in_each_interval_is_no_feature),
        STREAM_TEST(behaviours_in_quick_turns_are_one_phase),
        STREAM_TEST(a_full_table_takes_the_nearest),
        STREAM_TEST(a_named_region_is_a_phase_at_once_and_takes_in_nothing_else),
        cmocka_unit_test(an_interval_waits_for_counts_and_for_a_border),
        STREAM_TEST(lasting_sets_of_busy_threads_are_global_phases),
        cmocka_unit_test(the_predictor_learns_a_cycle_that_needs_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
