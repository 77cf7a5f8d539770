/* Properties of cuts and path ids, on seeded random graphs and on extreme ones. */
#include "path-numbering/numbering.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/scratch.h"

#define SEEDS 2000

static const cobra_path_limits NO_LIMITS = {UINT32_MAX, UINT64_MAX};

typedef struct {
    const cobra_graph *graph;
    const bool *cut;
    cobra_numbering *numbering;
    bool *seen; /* by id */
    uint64_t seen_count;
    uint32_t first_node, *edges;
    bool from_entry;
} explorer;

static void check_path(explorer *self, uint64_t id, uint32_t edge_count, bool ends_in_cut) {
    assert_true(id < cobra_numbering_path_count(self->numbering));
    assert_false(self->seen[id]);
    self->seen[id] = true;
    self->seen_count++;
    assert_int_equal(id < cobra_numbering_entry_path_count(self->numbering), self->from_entry);
    cobra_path path = cobra_numbering_decode(self->numbering, id);
    assert_int_equal(path.first_node, self->first_node);
    assert_int_equal(path.from_entry, self->from_entry);
    assert_int_equal(path.ends_in_cut, ends_in_cut);
    assert_int_equal(path.edge_count, edge_count);
    assert_memory_equal(path.edges, self->edges, edge_count * sizeof *self->edges);
}

static void explore(explorer *self, uint32_t node, uint64_t id, uint32_t depth) {
    const cobra_graph *graph = self->graph;
    if (!cobra_graph_out_degree(graph, node))
        check_path(self, id, depth, false);
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
        self->edges[depth] = edge;
        uint64_t sum = id + cobra_numbering_edge_value(self->numbering, edge);
        if (self->cut[edge])
            check_path(self, sum, depth + 1, true);
        else
            explore(self, graph->target[edge], sum, depth + 1);
    }
}

/* Checks every path by brute force, and that no start has more than `region_paths` unless it is a
 * switch with one path an edge. Returns their number. */
static uint64_t check_all_paths(const cobra_graph *graph, const bool *cut, uint32_t region_paths) {
    explorer self = {.graph = graph, .cut = cut, .from_entry = true};
    assert_succeeds(self.numbering = cobra_numbering_new(graph, cut, &error));
    self.seen = scratch_array(cobra_numbering_path_count(self.numbering), sizeof(bool));
    self.edges = scratch_array(graph->node_count, sizeof *self.edges);
    bool *restarts = scratch_array(graph->node_count, sizeof *restarts);
    for (uint32_t edge = 0; edge < cobra_graph_edge_count(graph); edge++)
        restarts[graph->target[edge]] |= cut[edge];
    for (uint32_t start = 0; start <= graph->node_count; start++, self.from_entry = false) {
        uint32_t node = self.first_node = start ? start - 1 : 0;
        uint64_t before = self.seen_count;
        if (self.from_entry || restarts[node])
            explore(&self, node, start ? cobra_numbering_restart_value(self.numbering, node) : 0,
                    0);
        if (self.seen_count - before > region_paths)
            assert_int_equal(self.seen_count - before, cobra_graph_out_degree(graph, node));
    }
    assert_int_equal(self.seen_count, cobra_numbering_path_count(self.numbering));
    cobra_numbering_free(self.numbering);
    return self.seen_count;
}

static uint64_t cut_and_check(cobra_graph graph, cobra_path_limits limits) {
    bool *cut = no_cuts(&graph);
    assert_succeeds(cobra_choose_cuts(&graph, limits, cut, &error));
    return check_all_paths(&graph, cut, limits.region_paths);
}

TEST(ids_are_dense_and_unique_and_decode_to_their_paths) {
    for (int seed = 0; seed < SEEDS; seed++) {
        seed_random(seed);
        cut_and_check(random_graph(1 + random_below(14)), NO_LIMITS);
    }
}

TEST(regions_keep_within_their_limit) {
    for (int seed = 0; seed < SEEDS; seed++) {
        seed_random(seed);
        cobra_path_limits limits = {1 + random_below(100), UINT64_MAX};
        cut_and_check(random_graph(1 + random_below(80)), limits);
    }
}

TEST(forced_cuts_stay) {
    for (int seed = 0; seed < SEEDS; seed++) {
        seed_random(seed);
        cobra_graph graph = random_graph(1 + random_below(40));
        bool *forced = no_cuts(&graph), *cut = no_cuts(&graph);
        for (uint32_t edge = 0; edge < cobra_graph_edge_count(&graph); edge++)
            forced[edge] = cut[edge] = !random_below(6);
        assert_succeeds(cobra_choose_cuts(&graph, (cobra_path_limits){32, 200}, cut, &error));
        for (uint32_t edge = 0; edge < cobra_graph_edge_count(&graph); edge++)
            assert_true(cut[edge] || !forced[edge]);
        check_all_paths(&graph, cut, 32);
    }
}

TEST(regions_shrink_to_meet_the_total_if_the_smallest_can) {
    for (int seed = 0; seed < SEEDS / 4; seed++) {
        seed_random(seed);
        cobra_graph graph = random_graph(20 + random_below(80));
        uint64_t total = cut_and_check(graph, (cobra_path_limits){2, 0}) + random_below(300);
        assert_true(cut_and_check(graph, (cobra_path_limits){1024, total}) <= total);
    }
}

TEST(a_graph_within_the_limits_is_not_cut) {
    assert_int_equal(cut_and_check(diamonds(10), (cobra_path_limits){1024, 1024}), 1024);
}

TEST(two_to_the_73_paths_are_refused_uncut_and_few_once_cut) {
    cobra_graph graph = diamonds(73);
    assert_fails(cobra_numbering_new(&graph, no_cuts(&graph), &error), "2^62");
    assert_in_range(cut_and_check(graph, (cobra_path_limits){1024, UINT64_MAX}), 1024, 8 * 1024);
}

TEST(the_last_of_two_to_the_62_paths_decodes) {
    cobra_graph graph = diamonds(62);
    cobra_numbering *numbering;
    assert_succeeds(numbering = cobra_numbering_new(&graph, no_cuts(&graph), &error));
    assert_int_equal(cobra_numbering_path_count(numbering), UINT64_C(1) << 62);
    assert_int_equal(cobra_numbering_decode(numbering, (UINT64_C(1) << 62) - 1).edge_count, 62);
    cobra_numbering_free(numbering);
}

TEST(a_huge_switch_has_one_path_an_arm) {
    cobra_path_limits limits = {1024, 4096};
    assert_int_equal(cut_and_check(chain_then_switch(0, 50000), limits), 50000);
    assert_int_equal(cut_and_check(chain_then_switch(3, 50000), limits), 50001);
}

TEST(a_long_chain_needs_no_deep_stack) {
    cobra_graph graph = chain_then_switch(100000, 1);
    bool *cut = no_cuts(&graph);
    cobra_numbering *numbering;
    assert_succeeds(cobra_choose_cuts(&graph, (cobra_path_limits){1024, 4096}, cut, &error));
    assert_succeeds(numbering = cobra_numbering_new(&graph, cut, &error));
    assert_int_equal(cobra_numbering_path_count(numbering), 1);
    assert_int_equal(cobra_numbering_decode(numbering, 0).edge_count, 100002);
    cobra_numbering_free(numbering);
}

TEST(a_cycle_without_a_cut_is_refused) {
    cobra_graph graph = parse_graph("1 2; 2; 1 3;");
    assert_fails(cobra_numbering_new(&graph, no_cuts(&graph), &error), "cycle");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(ids_are_dense_and_unique_and_decode_to_their_paths),
        SCRATCH_TEST(regions_keep_within_their_limit),
        SCRATCH_TEST(forced_cuts_stay),
        SCRATCH_TEST(regions_shrink_to_meet_the_total_if_the_smallest_can),
        SCRATCH_TEST(a_graph_within_the_limits_is_not_cut),
        SCRATCH_TEST(two_to_the_73_paths_are_refused_uncut_and_few_once_cut),
        SCRATCH_TEST(the_last_of_two_to_the_62_paths_decodes),
        SCRATCH_TEST(a_huge_switch_has_one_path_an_arm),
        SCRATCH_TEST(a_long_chain_needs_no_deep_stack),
        SCRATCH_TEST(a_cycle_without_a_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
