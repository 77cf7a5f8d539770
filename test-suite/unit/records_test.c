/* Records, and the flow that is derived from them. */
#include "profile/flow.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/profile_files.h"
#include "test-suite/unit/support/samples.h"
#include "test-suite/unit/support/scratch.h"

typedef struct {
    cobra_profile *profile;
    cobra_records *records;
} loaded;

static loaded load(uint64_t weight) {
    loaded self;
    assert_succeeds(self.profile = cobra_profile_new(&error));
    assert_succeeds(cobra_profile_add(self.profile, scratch_path("p"), weight, &error));
    assert_succeeds(self.records = cobra_records_new(self.profile, &error));
    return self;
}

static void unload(loaded self) {
    cobra_records_free(self.records);
    cobra_profile_free(self.profile);
}

/* Writes a profile in which each path of the function ran once. */
static void write_every_path(cobra_graph graph) {
    cobra_function function = bare_function("f", graph);
    cobra_buffer units = units_file(describe(unit_of("/a.c", &function, 1)));
    uint64_t *counts = scratch_array(function.path_count, sizeof *counts);
    for (uint32_t i = 0; i < function.path_count; i++)
        counts[i] = 1;
    write_keyed("p", units, ".units", units);
    write_keyed("p", units, "-0.counts",
                block_of(units, bytes_of(counts, function.path_count * sizeof *counts), 1));
}

TEST(flow_counts_the_target_of_a_cut_once) {
    /* Five calls: two leave at once, and three go round the loop thirteen times in all. */
    write_sample("p", 0, (sample_slots){.loop_entries = 5, .loop_paths = {3, 2, 10, 3}});
    loaded self = load(1);
    uint64_t blocks[3] = {0}, edges[3] = {0};
    assert_succeeds(
        cobra_flow_add(cobra_records_named(self.records, "loop"), blocks, edges, &error));
    assert_memory_equal(blocks, ((uint64_t[]){5, 18, 5}), sizeof blocks);
    assert_memory_equal(edges, ((uint64_t[]){5, 13, 5}), sizeof edges);
    unload(self);
}

TEST(derived_counts_saturate) {
    write_every_path(parse_graph("1 2; 2;"));
    loaded self = load(UINT64_MAX - 1);
    const cobra_record *record = cobra_records_at(self.records, 0);
    uint64_t blocks[3] = {0}, edges[3] = {0};
    assert_succeeds(cobra_flow_add(record, blocks, edges, &error));
    assert_int_equal(record->entries, UINT64_MAX);
    assert_memory_equal(blocks, ((uint64_t[]){UINT64_MAX, UINT64_MAX - 1, UINT64_MAX}),
                        sizeof blocks);
    unload(self);
}

TEST(without_a_counter_the_entries_are_the_paths_from_the_entry) {
    write_every_path(parse_graph("1; 1 2;"));
    loaded self = load(7);
    assert_int_equal(cobra_records_at(self.records, 0)->path_count, 4);
    assert_int_equal(cobra_records_at(self.records, 0)->entries, 14);
    unload(self);
}

TEST(records_are_found_by_name_and_by_id) {
    cobra_buffer units =
        units_file(joined(describe(sample_unit("/b.c")), describe(sample_unit("/a.c"))));
    write_keyed("p", units, ".units", units);
    loaded self = load(1);
    assert_int_equal(cobra_records_count(self.records), 4);
    const cobra_record *first = cobra_records_named(self.records, "loop");
    assert_string_equal(first->unit->path, "/a.c");
    assert_string_equal(first->next_of_name->unit->path, "/b.c");
    assert_null(first->next_of_name->next_of_name);
    assert_null(cobra_records_named(self.records, "loo"));
    assert_string_equal(cobra_records_with_id(self.records, first->function->id)->function->name,
                        "loop");
    assert_null(cobra_records_with_id(self.records, 1));
    unload(self);
}

TEST(many_paths_may_be_short_or_few_may_be_long_but_not_both) {
    write_every_path(chain_then_switch(100, 20000));
    write_every_path(chain_then_switch(20000, 100));
    assert_succeeds(can_read("p", &error));
    write_every_path(chain_then_switch(15000, 15000));
    assert_fails(can_read("p", &error), "the paths of f are, all together, past the limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(flow_counts_the_target_of_a_cut_once),
        SCRATCH_TEST(derived_counts_saturate),
        SCRATCH_TEST(without_a_counter_the_entries_are_the_paths_from_the_entry),
        SCRATCH_TEST(records_are_found_by_name_and_by_id),
        SCRATCH_TEST(many_paths_may_be_short_or_few_may_be_long_but_not_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
