/* Sets of facts, and the records that are made from them. */
#include <stdlib.h>

#include "analysis/growth.h"
#include "analysis/index/write.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/profile_files.h"
#include "test-suite/unit/support/samples.h"
#include "test-suite/unit/support/scratch.h"

enum { SIDE = 5 }; /* values of each part of a key */

TEST(facts_add_up_and_sort_in_whatever_order_they_come) {
    for (int seed = 0; seed < 50; seed++) {
        seed_random(seed);
        uint64_t sums[SIDE][SIDE][SIDE][SIDE] = {0};
        cobra_facts facts = {0};
        for (int i = 0; i < 20 * seed; i++) {
            cobra_fact fact = {random_below(SIDE), random_below(SIDE), random_below(SIDE),
                               random_below(SIDE), random_below(SIDE)};
            sums[fact.unit][fact.kind][fact.index][fact.detail] += fact.count;
            assert_succeeds(cobra_facts_add(&facts, fact, &error));
        }
        size_t count, next = 0;
        cobra_fact *sorted;
        assert_succeeds(sorted = cobra_facts_sorted(&facts, &count, &error));
        for (uint32_t i = 0; i < SIDE * SIDE * SIDE * SIDE; i++) {
            cobra_fact fact = {i / SIDE / SIDE / SIDE, i / SIDE / SIDE % SIDE, i / SIDE % SIDE,
                               i % SIDE, 0};
            fact.count = sums[fact.unit][fact.kind][fact.index][fact.detail];
            assert_int_equal(cobra_facts_get(&facts, fact), fact.count);
            if (fact.count)
                assert_memory_equal(&sorted[next++], &fact, sizeof fact);
        }
        assert_int_equal(next, count);
        free(sorted);
        cobra_facts_clear(&facts);
    }
}

TEST(weighted_facts_saturate) {
    cobra_facts facts = {0}, sum = {0};
    cobra_fact fact = {.count = UINT64_MAX / 3};
    assert_succeeds(cobra_facts_add(&facts, fact, &error));
    assert_succeeds(cobra_facts_add_all(&sum, &facts, 2, &error));
    assert_int_equal(cobra_facts_get(&sum, fact), UINT64_MAX / 3 * 2);
    assert_succeeds(cobra_facts_add_all(&sum, &facts, 4, &error));
    assert_int_equal(cobra_facts_get(&sum, fact), UINT64_MAX);
    cobra_facts_clear(&facts);
    cobra_facts_clear(&sum);
}

static cobra_profile *read_profile(const char *name) {
    cobra_profile *profile;
    assert_succeeds(profile = cobra_profile_read(scratch_path("%s", name), &error));
    return profile;
}

static uint64_t sample_checksum(void) {
    return ((cobra_unit_header *)describe(sample_unit("/src/a.c")).bytes)->checksum;
}

TEST(points_and_counters_lead_to_their_records) {
    write_sample("p", 0, (sample_slots){0});
    cobra_profile *profile = read_profile("p");
    cobra_records *records;
    assert_succeeds(records = cobra_records_new(profile, &error));
    const cobra_record *branch = cobra_records_at(records, 0), *loop = cobra_records_at(records, 1);
    uint64_t unit = sample_checksum();
    for (uint32_t i = 0; i < 10; i++) {
        assert_ptr_equal(cobra_records_at_point(records, unit, i), i < 3   ? branch
                                                                   : i < 6 ? loop
                                                                           : NULL);
        assert_ptr_equal(cobra_records_at_counter(records, unit, i), i < 2   ? branch
                                                                     : i < 8 ? loop
                                                                             : NULL);
    }
    assert_null(cobra_records_at_point(records, unit + 1, 0));
    cobra_records_free(records);
    cobra_profile_free(profile);
}

TEST(records_from_facts_hold_only_the_facts_that_fit) {
    write_sample("p", 0, (sample_slots){.branch_paths = {50, 50}, .loop_entries = 99});
    uint64_t unit = sample_checksum();
    const cobra_fact given[] = {
        {unit, COBRA_FACT_COUNT, 1, 0, 7},
        {unit, COBRA_FACT_COUNT, 2, 0, 3},
        {unit, COBRA_FACT_VALUE, 0, 42, 5},
        {unit, COBRA_FACT_OTHER_VALUES, 0, 0, 4},
        {unit, COBRA_FACT_VALUE, 1, 42, 1000},
        {unit, COBRA_FACT_COUNT, SAMPLE_COUNTERS, 0, 1000},
        {unit + 1, COBRA_FACT_COUNT, 0, 0, 1000},
        {unit, COBRA_FACT_TIME, 0, 0, 1000},
    };
    cobra_facts facts = {0};
    for (size_t i = 0; i < LENGTH(given); i++)
        assert_succeeds(cobra_facts_add(&facts, given[i], &error));
    cobra_profile *profile = read_profile("p");
    cobra_records *records;
    assert_succeeds(records = cobra_records_from_facts(profile, &facts, &error));
    const cobra_record *branch = cobra_records_at(records, 0), *loop = cobra_records_at(records, 1);
    assert_int_equal(branch->path_count, 1);
    assert_memory_equal(branch->paths, (&(cobra_path_count){1, 7}), sizeof *branch->paths);
    assert_int_equal(branch->entries, 7);
    assert_int_equal(loop->entries, 3);
    assert_int_equal(loop->sites[0].total, 9);
    assert_int_equal(loop->sites[0].value_count, 1);
    assert_memory_equal(loop->sites[0].values, (&(cobra_value){42, 5}), sizeof(cobra_value));
    assert_false(loop->is_estimate);
    cobra_records_free(records);
    cobra_profile_free(profile);
    cobra_facts_clear(&facts);
}

TEST(sampled_counts_are_scaled_once_however_often_they_are_merged) {
    cobra_unit unit = sample_unit("/src/a.c");
    unit.sampling_period = 100;
    cobra_buffer units = units_file(describe(unit));
    sample_slots slots = {.branch_paths = {3, UINT64_MAX / 4}, .loop_targets = {2, {{42, 2}}}};
    write_keyed("p", units, ".units", units);
    write_keyed("p", units, "-0.counts", block_of(units, bytes_of(&slots, sizeof slots), 1));
    cobra_profile *profile = read_profile("p");
    cobra_records *records;
    assert_succeeds(records = cobra_records_new(profile, &error));
    assert_true(cobra_records_at(records, 0)->is_estimate);
    assert_succeeds(cobra_profile_write(profile, scratch_path("sealed"), &error));
    sample_slots scaled = {.branch_paths = {300, UINT64_MAX}, .loop_targets = {200, {{42, 200}}}};
    slots = read_sample("sealed");
    assert_memory_equal(&slots, &scaled, sizeof slots);
    cobra_records_free(records);
    cobra_profile_free(profile);
}

TEST(growth_is_what_rose_between_two_readings) {
    write_sample("p", 0, (sample_slots){.branch_paths = {5, 9}});
    cobra_profile *before = read_profile("p");
    write_sample("p", 0, (sample_slots){.branch_paths = {8, 2}, .loop_entries = 4});
    cobra_profile *after = read_profile("p");
    cobra_facts growth = {0};
    assert_succeeds(cobra_find_growth(before, after, &growth, &error));
    cobra_fact key = {.unit = sample_checksum(), .kind = COBRA_FACT_COUNT};
    assert_int_equal(cobra_facts_size(&growth), 2);
    assert_int_equal(cobra_facts_get(&growth, key), 3);
    key.index = 2;
    assert_int_equal(cobra_facts_get(&growth, key), 4);
    cobra_facts_clear(&growth);
    cobra_profile_free(before);
    cobra_profile_free(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(facts_add_up_and_sort_in_whatever_order_they_come),
        SCRATCH_TEST(weighted_facts_saturate),
        SCRATCH_TEST(points_and_counters_lead_to_their_records),
        SCRATCH_TEST(records_from_facts_hold_only_the_facts_that_fit),
        SCRATCH_TEST(sampled_counts_are_scaled_once_however_often_they_are_merged),
        SCRATCH_TEST(growth_is_what_rose_between_two_readings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
