/* Reading the folder that programs write. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/format/format_limits.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/profile_files.h"
#include "test-suite/unit/support/samples.h"
#include "test-suite/unit/support/scratch.h"

static const sample_slots RUN = {{1, 2}, 3, {4, 0, 6, 7}, 8, {30, {{100, 20}, {200, 9}}}};

static uint64_t entries_in(const char *folder) {
    return read_sample(folder).loop_entries;
}

TEST(every_slot_reaches_its_record) {
    write_sample("p", 0, RUN);
    sample_slots read = read_sample("p");
    assert_memory_equal(&read, &RUN, sizeof read);
}

TEST(tables_follow_the_counters_of_all_units) {
    cobra_unit last = sample_unit("/src/a.c");
    cobra_buffer units = units_file(joined(
        joined(describe(sample_unit("/src/z.c")), describe(unit_of("/src/empty.c", NULL, 0))),
        describe(last)));
    struct {
        uint64_t counters[2][SAMPLE_COUNTERS];
        cobra_value_table tables[2];
    } slots = {.counters = {{99}}, .tables = {{99, {{1, 99}}}, RUN.loop_targets}};
    memcpy(slots.counters[1], &RUN, sizeof slots.counters[1]);
    write_keyed("p", units, ".units", units);
    write_keyed("p", units, "-0.counts", block_of(units, bytes_of(&slots, sizeof slots), 1));
    sample_slots read = read_sample("p");
    assert_memory_equal(&read, &RUN, sizeof read);
}

TEST(units_without_a_block_count_nothing) {
    remove(write_sample("p", 0, RUN));
    assert_int_equal(entries_in("p"), 0);
}

TEST(a_reset_is_taken_off_its_own_folder_alone) {
    write_sample("p", 0, (sample_slots){.loop_entries = 10, .loop_select = 5});
    write_sample("p", 1, (sample_slots){.loop_entries = -4UL, .loop_select = -6UL});
    assert_int_equal(entries_in("p"), 6);
    assert_int_equal(read_sample("p").loop_select, 0);
    write_sample("p/other", 0, (sample_slots){.loop_select = 2});
    assert_int_equal(read_sample("p").loop_select, 2);
}

TEST(unused_spare_blocks_are_not_read) {
    cobra_buffer units = sample_units(), used = block_of(units, bytes_of(&RUN, sizeof RUN), 3);
    cobra_buffer unused = bytes_of(used.bytes, used.size);
    memset(unused.bytes, 0, sizeof(uint64_t));
    write_sample("p", 0, RUN);
    write_keyed("p", units, "-0.spare", joined(joined(used, unused), used));
    assert_int_equal(entries_in("p"), 3 * RUN.loop_entries);
}

TEST(a_torn_table_is_clamped) {
    write_sample("p", 0, (sample_slots){.loop_targets = {1, {{7, 5}, {7, 6}, {8, -1UL}}}});
    cobra_value_table table = read_sample("p").loop_targets;
    assert_int_equal(table.total_weight, 11);
    assert_int_equal(table.values[0].weight, 11);
    assert_int_equal(table.values[1].weight, 0);
}

TEST(other_names_pipes_and_links_are_ignored) {
    cobra_buffer units = sample_units(), block = read_file(write_sample("p", 0, RUN));
    write_keyed("p", units, ".new", bytes_of("half", 4));
    write_keyed("p", units, "-0.counts.bak", block);
    write_keyed("p", units, "-0 (copy).counts", block);
    const char *pipe = write_sample("p", 1, RUN), *link = write_sample("p", 2, RUN);
    assert_false(remove(pipe) || mkfifo(pipe, DEFFILEMODE));
    assert_false(remove(link) || symlink(write_sample("elsewhere", 0, RUN), link));
    assert_false(symlink("../elsewhere", scratch_path("p/linked")));
    cobra_buffer sealed =
        sealed_file(section_of(COBRA_SECTION_SNAPSHOT, joined(units, bytes_of(&RUN, sizeof RUN))));
    write_file(scratch_path("p/merged.cobra"), sealed.bytes, sealed.size);
    assert_int_equal(entries_in("p"), RUN.loop_entries);
}

TEST(subfolders_add_up_to_the_stated_depth) {
    char folder[64] = "p", *end = folder + 1;
    for (int depth = 0; depth <= COBRA_MAX_FOLDER_DEPTH; depth++, end = stpcpy(end, "/d"))
        write_sample(folder, 0, RUN);
    assert_int_equal(entries_in("p"), (COBRA_MAX_FOLDER_DEPTH + 1) * RUN.loop_entries);
    write_sample(folder, 0, RUN);
    assert_fails(can_read("p", &error), "nest past the limit");
}

TEST(a_folder_without_a_profile_is_refused) {
    assert_false(mkdir(scratch_path("p"), ACCESSPERMS));
    assert_fails(can_read("p", &error), "p: the folder holds no profile");
}

TEST(a_block_without_its_units_is_refused) {
    write_sample("p", 0, RUN);
    remove(write_keyed("p", sample_units(), ".units", sample_units()));
    assert_fails(can_read("p", &error), ".units, which says what it counts, is missing");
    assert_fails(can_read("p", &error), "-0.counts: ");
}

TEST(every_cut_or_change_of_the_units_is_refused) {
    cobra_buffer units = sample_units();
    for (size_t i = 0; i < units.size; i++) {
        write_keyed("p", units, ".units", bytes_of(units.bytes, i));
        assert_fails(can_read("p", &error), i ? ".units: the file ends early" : "is empty");
        cobra_buffer changed = bytes_of(units.bytes, units.size);
        changed.bytes[i] ^= 0x10;
        write_keyed("p", units, ".units", changed);
        if (i / sizeof(uint32_t) == offsetof(cobra_file_header, minor) / sizeof(uint32_t))
            assert_succeeds(can_read("p", &error));
        else
            assert_fails(can_read("p", &error), ".units: ");
    }
    write_keyed("p", units, ".units", joined(units, bytes_of("", 1)));
    assert_fails(can_read("p", &error), "bytes follow its last unit");
}

TEST(a_damaged_block_is_refused) {
    const char *path = write_sample("p", 0, RUN);
    const cobra_buffer good = read_file(path);
    static const struct {
        size_t offset;
        uint8_t value;
        const char *phrase;
    } changes[] = {
        {0, 0, "altered"},
        {offsetof(cobra_file_header, major), 2, "version 2.0 is newer"},
        {offsetof(cobra_block_header, block_size) + 1, 0, "its size is not"},
        {offsetof(cobra_block_header, block_count), 0, "its size is not"},
        {offsetof(cobra_block_header, block_count) + 4, 1, "past the limit"},
    };
    for (size_t i = 0; i < LENGTH(changes); i++) {
        cobra_buffer bad = bytes_of(good.bytes, good.size);
        bad.bytes[changes[i].offset] = changes[i].value;
        write_file(path, bad.bytes, bad.size);
        assert_fails(can_read("p", &error), changes[i].phrase);
    }
    write_file(path, good.bytes, good.size - 1);
    assert_fails(can_read("p", &error), "-0.counts: the file ends early");
    good.bytes[offsetof(cobra_block_header, key)] ^= 1;
    write_file(path, good.bytes, good.size);
    assert_fails(can_read("p", &error), "its key is not");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_slot_reaches_its_record),
        SCRATCH_TEST(tables_follow_the_counters_of_all_units),
        SCRATCH_TEST(units_without_a_block_count_nothing),
        SCRATCH_TEST(a_reset_is_taken_off_its_own_folder_alone),
        SCRATCH_TEST(unused_spare_blocks_are_not_read),
        SCRATCH_TEST(a_torn_table_is_clamped),
        SCRATCH_TEST(other_names_pipes_and_links_are_ignored),
        SCRATCH_TEST(subfolders_add_up_to_the_stated_depth),
        SCRATCH_TEST(a_folder_without_a_profile_is_refused),
        SCRATCH_TEST(a_block_without_its_units_is_refused),
        SCRATCH_TEST(every_cut_or_change_of_the_units_is_refused),
        SCRATCH_TEST(a_damaged_block_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
