/* Writing, merging and reading sealed files. */
#include <unistd.h>

#include "analysis/index/write.h"
#include "profile/format/format_limits.h"
#include "profile/sealed.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/profile_files.h"
#include "test-suite/unit/support/samples.h"
#include "test-suite/unit/support/scratch.h"

static const sample_slots RUN = {{5, 0}, 2, {1, 1, 300, 1}, 70000, {9, {{UINT64_MAX, 5}, {0, 4}}}};

/* Merges the scratch folders or files whose names are the letters of `inputs`. */
static cobra_buffer merge(const char *output, const char *inputs, uint64_t weight) {
    cobra_profile *profile;
    assert_succeeds(profile = cobra_profile_new(&error));
    for (; *inputs; inputs++)
        assert_succeeds(cobra_profile_add(profile, scratch_path("%c", *inputs), weight, &error));
    assert_succeeds(cobra_profile_write(profile, scratch_path("%s", output), &error));
    cobra_profile_free(profile);
    return read_file(scratch_path("%s", output));
}

static bool can_read_bytes(cobra_buffer content, cobra_error *error) {
    write_file(scratch_path("f"), content.bytes, content.size);
    return can_read("f", error);
}

static void assert_same_bytes(cobra_buffer a, cobra_buffer b) {
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
}

static cobra_buffer snapshot_of(cobra_buffer slots) {
    return section_of(COBRA_SECTION_SNAPSHOT, joined(sample_units(), slots));
}

static cobra_buffer file_with_counts(const char *counts, size_t size) {
    return sealed_file(
        joined(section_of(COBRA_SECTION_UNITS, packed(describe(sample_unit("/a.c")))),
               section_of(COBRA_SECTION_COUNTS, packed(bytes_of(counts, size)))));
}

TEST(counts_survive_sealing) {
    write_sample("a", 0, RUN);
    merge("m", "a", 1);
    sample_slots read = read_sample("m");
    assert_memory_equal(&read, &RUN, sizeof read);
}

TEST(merging_is_commutative_and_associative) {
    for (int input = 0; input < 3; input++) {
        sample_slots slots = RUN;
        for (int i = 0; i < COBRA_TABLE_VALUES; i++) {
            slots.loop_targets.values[i].value = 5 * input + i;
            slots.loop_targets.values[i].weight = 1 + i;
        }
        const char folder[] = {(char)('a' + input), '\0'};
        write_sample(folder, 0, slots);
        cobra_buffer own = units_file(describe(sample_unit(folder)));
        write_keyed(folder, own, ".units", own);
    }
    cobra_buffer all = merge("m", "abc", 1);
    assert_same_bytes(merge("m", "cab", 1), all);
    merge("x", "cb", 1);
    assert_same_bytes(merge("m", "ax", 1), all);
    assert_same_bytes(merge("m", "m", 1), all);
    assert_same_bytes(merge("x", "m", 3), merge("y", "mmm", 1));
}

TEST(counts_saturate) {
    write_sample("a", 0, RUN);
    merge("m", "a", UINT64_MAX / 2);
    assert_int_equal(read_sample("m").loop_entries, UINT64_MAX - 1);
    assert_int_equal(read_sample("m").loop_select, UINT64_MAX);
    merge("m", "ma", 1);
    sample_slots read = read_sample("m");
    assert_int_equal(read.loop_entries, UINT64_MAX);
    assert_int_equal(read.branch_paths[1], 0);
    assert_int_equal(read.loop_targets.total_weight, UINT64_MAX);
    assert_int_equal(read.loop_targets.values[0].weight, UINT64_MAX);
}

TEST(every_cut_is_called_a_cut) {
    write_sample("a", 0, RUN);
    cobra_buffer files[] = {merge("m", "a", 1),
                            sealed_file(snapshot_of(bytes_of(&RUN, sizeof RUN)))};
    for (size_t i = 0; i < LENGTH(files); i++)
        for (size_t size = 1; size < files[i].size; size++)
            assert_fails(can_read_bytes(bytes_of(files[i].bytes, size), &error), "cut short");
}

TEST(every_changed_added_or_removed_byte_is_called_an_alteration) {
    write_sample("a", 0, RUN);
    cobra_buffer good = merge("m", "a", 1);
    const size_t end_mark = good.size - sizeof(cobra_section_header) - COBRA_TRAILER_BYTES;
    for (size_t i = 0; i < good.size; i++) {
        const char *phrase = i < sizeof(cobra_file_header) ? "/f: " : "altered";
        cobra_buffer head = bytes_of(good.bytes, i), changed = bytes_of(good.bytes, good.size);
        changed.bytes[i] ^= 1 << i % 8;
        assert_fails(can_read_bytes(changed, &error), phrase);
        cobra_buffer rest = bytes_of(good.bytes + i, good.size - i);
        assert_fails(can_read_bytes(joined(joined(head, bytes_of("x", 1)), rest), &error),
                     i < end_mark ? phrase : "/f: ");
        rest = bytes_of(rest.bytes + 1, rest.size - 1);
        assert_fails(can_read_bytes(joined(head, rest), &error), i < end_mark ? phrase : "/f: ");
    }
    assert_fails(can_read_bytes(joined(good, bytes_of("\n", 1)), &error), "altered");
    assert_fails(can_read_bytes(joined(good, good), &error), "altered");
}

TEST(a_newer_major_version_is_refused_by_name) {
    cobra_file_header header = {COBRA_SEALED_MAGIC, 7, 3};
    assert_fails(can_read_bytes(bytes_of(&header, sizeof header), &error), "version 7.3 is newer");
}

TEST(unknown_sections_are_skipped) {
    cobra_buffer unknown = section_of(0x53414850, bytes_of("later", 5));
    cobra_buffer sections =
        joined(joined(unknown, snapshot_of(bytes_of(&RUN, sizeof RUN))), unknown);
    assert_succeeds(can_read_bytes(sealed_file(sections), &error));
    assert_int_equal(read_sample("f").loop_select, RUN.loop_select);
}

TEST(a_snapshot_sums_its_blocks_as_a_folder_does) {
    sample_slots blocks[] = {RUN, RUN, {.loop_entries = -1UL, .branch_paths = {-11UL}}};
    assert_succeeds(
        can_read_bytes(sealed_file(snapshot_of(bytes_of(blocks, sizeof blocks))), &error));
    assert_int_equal(read_sample("f").loop_entries, 3);
    assert_int_equal(read_sample("f").branch_paths[0], 0);
    assert_int_equal(read_sample("f").loop_targets.values[0].weight, 10);
    assert_fails(
        can_read_bytes(sealed_file(snapshot_of(bytes_of(blocks, sizeof blocks - 8))), &error),
        "SNAP section is malformed");
}

TEST(counts_that_fit_no_counter_are_refused) {
    assert_succeeds(can_read_bytes(file_with_counts("\1\10\1\0", 4), &error));
    assert_fails(can_read_bytes(file_with_counts("\1\11\1\0", 4), &error), "CNTS");
    assert_fails(can_read_bytes(file_with_counts("\2\1\1\0\1\0", 6), &error), "CNTS");
    assert_fails(can_read_bytes(file_with_counts("\0\1\1\1\1", 5), &error), "CNTS");
    assert_fails(can_read_bytes(file_with_counts("\0\0\0", 3), &error), "CNTS");
    assert_fails(can_read_bytes(file_with_counts("\xff\xff\xff\xff\x7f", 5), &error), "CNTS");
}

TEST(a_frame_may_not_claim_more_than_it_can_hold) {
    /* A zstd frame header with an eight-byte content size. */
    uint8_t frame[13] = {0x28, 0xb5, 0x2f, 0xfd, 0xe0};
    for (uint64_t excess = 0; excess < 2; excess++) {
        uint64_t size = COBRA_MAX_UNPACKED_BYTES + excess;
        memcpy(frame + 5, &size, sizeof size);
        cobra_buffer section = section_of(COBRA_SECTION_UNITS, bytes_of(frame, sizeof frame));
        assert_fails(can_read_bytes(sealed_file(section), &error),
                     excess ? "past the limit" : "malformed");
    }
}

TEST(a_file_past_the_size_limit_is_refused) {
    assert_succeeds(can_read_bytes(sealed_file((cobra_buffer){0}), &error));
    assert_false(truncate(scratch_path("f"), COBRA_MAX_SEALED_BYTES + 1));
    assert_fails(can_read("f", &error), "bytes in one file are past the limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(counts_survive_sealing),
        SCRATCH_TEST(merging_is_commutative_and_associative),
        SCRATCH_TEST(counts_saturate),
        SCRATCH_TEST(every_cut_is_called_a_cut),
        SCRATCH_TEST(every_changed_added_or_removed_byte_is_called_an_alteration),
        SCRATCH_TEST(a_newer_major_version_is_refused_by_name),
        SCRATCH_TEST(unknown_sections_are_skipped),
        SCRATCH_TEST(a_snapshot_sums_its_blocks_as_a_folder_does),
        SCRATCH_TEST(counts_that_fit_no_counter_are_refused),
        SCRATCH_TEST(a_frame_may_not_claim_more_than_it_can_hold),
        SCRATCH_TEST(a_file_past_the_size_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
