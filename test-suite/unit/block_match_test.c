/* Matching the blocks of an edited function. A block is a letter: its strict hash is the letter,
 * and its loose hash ignores the letter's case. */
#include <ctype.h>

#include "analysis/block_match.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/scratch.h"

static cobra_function lettered(cobra_graph graph, const char *letters) {
    assert_int_equal(strlen(letters), graph.node_count);
    cobra_block *blocks = scratch_array(graph.node_count, sizeof *blocks);
    for (uint32_t i = 0; i < graph.node_count; i++)
        blocks[i] = (cobra_block){.strict_hash = (uint32_t)letters[i],
                                  .loose_hash = (uint16_t)tolower(letters[i])};
    return (cobra_function){.graph = graph, .blocks = blocks};
}

static uint32_t *match(cobra_function trained, cobra_function edited) {
    uint32_t *old_block = scratch_array(edited.graph.node_count, sizeof *old_block);
    assert_succeeds(cobra_match_blocks(&trained, &edited, old_block, &error));
    return old_block;
}

/* `expected` has a digit for each edited block: its trained block, or '-'. */
static void assert_match(const char *trained_graph, const char *trained, const char *edited_graph,
                         const char *edited, const char *expected) {
    uint32_t *old_block = match(lettered(parse_graph(trained_graph), trained),
                                lettered(parse_graph(edited_graph), edited));
    char *found = scratch_array(strlen(edited) + 1, 1);
    for (size_t i = 0; edited[i]; i++)
        found[i] = (char)(old_block[i] == COBRA_NO_INDEX ? '-' : '0' + old_block[i]);
    assert_string_equal(found, expected);
}

static cobra_function randomly_lettered(cobra_graph graph, uint32_t kinds) {
    char *letters = scratch_array(graph.node_count + 1UL, 1);
    for (uint32_t i = 0; i < graph.node_count; i++)
        letters[i] = "aAbBcCdD"[random_below(kinds)];
    return lettered(graph, letters);
}

TEST(an_inserted_branch_leaves_the_rest_matched) {
    assert_match("1 2; 2;", "abc", "1 4; 2 3; 3; 4;", "axybc", "0--12");
}

TEST(a_new_first_block_does_not_take_the_old_entry) {
    assert_match("1 2; 2;", "abc", "1 3; 2 3; 3;", "xabc", "-012");
}

TEST(an_edited_entry_is_still_the_entry) {
    assert_match("1 2; 2;", "abc", "1 2; 2;", "xbc", "012");
}

TEST(a_changed_constant_matches_by_its_neighbours) {
    assert_match("1 2; 3; 3;", "abcd", "1 2; 3; 3;", "aBCd", "0123");
}

TEST(equal_blocks_follow_their_branches_when_those_move) {
    assert_match("1 3; 2 5; 5; 4 5; 5;", "abxcxd", "3 1; 2 5; 5; 4 5; 5;", "acxbxd", "034125");
}

TEST(a_switch_may_gain_a_case) {
    assert_match("1 2 3; 4; 4; 4;", "abcde", "1 2 3 4; 5; 5; 5; 5;", "axbCde", "0-1234");
}

TEST(equal_cases_are_told_apart_by_what_follows_them) {
    assert_match("1 2; 3; 4; ;", "axxbc", "1 2 3; 4; 5; 6; ; ;", "axxxybc", "0-12-34");
}

TEST(equal_blocks_with_no_matched_neighbour_pair_in_order) {
    assert_match("1; 2; 3; 4;", "abxxc", "1; 2; 3; 4;", "ayxxz", "0-23-");
}

TEST(an_unchanged_function_matches_itself) {
    for (int seed = 0; seed < 1000; seed++) {
        seed_random(seed);
        cobra_function function = randomly_lettered(random_graph(1 + random_below(40)), 8);
        uint32_t *old_block = match(function, function);
        for (uint32_t node = 0; node < function.graph.node_count; node++)
            assert_int_equal(old_block[node], node);
    }
}

TEST(no_block_is_used_twice_or_paired_with_other_opcodes) {
    for (int seed = 0; seed < 1000; seed++) {
        seed_random(seed);
        cobra_function trained = randomly_lettered(random_graph(1 + random_below(40)), 8);
        cobra_function edited = randomly_lettered(random_graph(1 + random_below(40)), 8);
        uint32_t *old_block = match(trained, edited);
        bool *used = scratch_array(trained.graph.node_count, sizeof *used);
        for (uint32_t node = 0; node < edited.graph.node_count; node++) {
            uint32_t old = old_block[node];
            if (old == COBRA_NO_INDEX)
                continue;
            assert_true(old < trained.graph.node_count && !used[old]);
            used[old] = true;
            if (node || old)
                assert_int_equal(trained.blocks[old].loose_hash, edited.blocks[node].loose_hash);
        }
    }
}

TEST(a_huge_function_of_equal_blocks_is_matched) {
    cobra_function trained = randomly_lettered(chain_then_switch(50000, 50000), 1);
    uint32_t *old_block = match(trained, randomly_lettered(chain_then_switch(50000, 50001), 1));
    for (uint32_t node = 0; node <= 100000; node++)
        assert_int_equal(old_block[node], node);
    assert_int_equal(old_block[100001], COBRA_NO_INDEX);
    assert_int_equal(old_block[100002], 100001);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_inserted_branch_leaves_the_rest_matched),
        SCRATCH_TEST(a_new_first_block_does_not_take_the_old_entry),
        SCRATCH_TEST(an_edited_entry_is_still_the_entry),
        SCRATCH_TEST(a_changed_constant_matches_by_its_neighbours),
        SCRATCH_TEST(equal_blocks_follow_their_branches_when_those_move),
        SCRATCH_TEST(a_switch_may_gain_a_case),
        SCRATCH_TEST(equal_cases_are_told_apart_by_what_follows_them),
        SCRATCH_TEST(equal_blocks_with_no_matched_neighbour_pair_in_order),
        SCRATCH_TEST(an_unchanged_function_matches_itself),
        SCRATCH_TEST(no_block_is_used_twice_or_paired_with_other_opcodes),
        SCRATCH_TEST(a_huge_function_of_equal_blocks_is_matched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
