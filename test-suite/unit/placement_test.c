/* Runs the placed probes along random walks, as an instrumented program would. */
#include "path-numbering/placement.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/scratch.h"

#define SEEDS 2000

typedef struct {
    cobra_placement_input input;
    cobra_numbering *numbering;
    cobra_probe *edge_probes, *exit_probes;
} plan;

/* The path that is being walked. */
typedef struct {
    uint64_t path_register, counted_id;
    int times_counted;
    cobra_path path;
    uint32_t *edges;
} walker;

/* Settles about two in three of the nodes that can be. Returns how many. */
static uint32_t settle_some(const cobra_graph *graph, bool *cut, bool *settled) {
    uint32_t *order = scratch_array(graph->node_count, sizeof *order), count = 0;
    bool *starts_path = scratch_array(graph->node_count, sizeof *starts_path);
    assert_succeeds(cobra_graph_sort(graph, cut, order, &error));
    starts_path[0] = true;
    for (uint32_t edge = 0; edge < cobra_graph_edge_count(graph); edge++)
        starts_path[graph->target[edge]] |= cut[edge];
    for (uint32_t i = 0; i < graph->node_count; i++) {
        uint32_t node = order[i], edge = graph->first_edge[node];
        uint32_t degree = cobra_graph_out_degree(graph, node);
        bool is_decided = !degree || (degree == 1 && (cut[edge] || settled[graph->target[edge]]));
        settled[node] = is_decided && !starts_path[node] && random_below(3);
        count += settled[node];
    }
    return count;
}

static plan place(const cobra_graph *graph, const bool *cut, const uint64_t *weight,
                  const bool *settled) {
    plan self = {.edge_probes = scratch_array(cobra_graph_edge_count(graph), sizeof(cobra_probe)),
                 .exit_probes = scratch_array(graph->node_count, sizeof(cobra_probe))};
    assert_succeeds(self.numbering = cobra_numbering_new(graph, cut, &error));
    self.input = (cobra_placement_input){graph, cut, cobra_numbering_values(self.numbering), weight,
                                         settled};
    assert_succeeds(cobra_place_probes(&self.input, self.edge_probes, self.exit_probes, &error));
    return self;
}

static void run_probe(walker *self, cobra_probe probe) {
    self->path_register += (uint64_t)probe.increment;
    if (probe.counts) {
        self->counted_id = self->path_register;
        self->times_counted++;
    }
    if (probe.restarts)
        self->path_register = (uint64_t)probe.restart;
}

static void end_path(walker *self, const plan *probes, bool ends_in_cut, uint32_t next_node) {
    assert_int_equal(self->times_counted, 1);
    assert_true(self->counted_id < cobra_numbering_path_count(probes->numbering));
    cobra_path path = cobra_numbering_decode(probes->numbering, self->counted_id);
    assert_int_equal(path.first_node, self->path.first_node);
    assert_int_equal(path.from_entry, self->path.from_entry);
    assert_int_equal(path.ends_in_cut, ends_in_cut);
    assert_int_equal(path.edge_count, self->path.edge_count);
    assert_memory_equal(path.edges, self->edges, path.edge_count * sizeof *self->edges);
    self->times_counted = 0;
    self->path = (cobra_path){.first_node = next_node};
}

static void walk(const plan *probes, uint32_t most_steps) {
    const cobra_graph *graph = probes->input.graph;
    walker self = {.path.from_entry = true,
                   .edges = scratch_array(graph->node_count, sizeof(uint32_t))};
    for (uint32_t node = 0, step = 0; step < most_steps; step++) {
        uint32_t degree = cobra_graph_out_degree(graph, node);
        assert_int_equal(self.times_counted, probes->input.settled[node]);
        if (!degree) {
            run_probe(&self, probes->exit_probes[node]);
            end_path(&self, probes, false, 0);
            return;
        }
        uint32_t edge = graph->first_edge[node] + random_below(degree);
        self.edges[self.path.edge_count++] = edge;
        run_probe(&self, probes->edge_probes[edge]);
        node = graph->target[edge];
        if (probes->input.cut[edge])
            end_path(&self, probes, true, node);
    }
}

/* Returns the number of settled nodes. */
static uint32_t check_walks(cobra_graph graph, uint32_t region_paths, bool forces_cuts) {
    uint32_t edge_count = cobra_graph_edge_count(&graph);
    bool *cut = no_cuts(&graph), *settled = scratch_array(graph.node_count, sizeof *settled);
    uint64_t *weight = scratch_array(edge_count, sizeof *weight);
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        weight[edge] = random_below(20);
        cut[edge] = forces_cuts && !random_below(8);
    }
    cobra_path_limits limits = {region_paths, UINT64_MAX};
    assert_succeeds(cobra_choose_cuts(&graph, limits, cut, &error));
    uint32_t settled_count = random_below(2) ? settle_some(&graph, cut, settled) : 0;
    plan probes = place(&graph, cut, weight, settled);
    for (int i = 0; i < 10; i++)
        walk(&probes, 100 + graph.node_count);
    cobra_numbering_free(probes.numbering);
    return settled_count;
}

TEST(probes_count_the_paths_that_were_walked) {
    uint32_t settled_count = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        seed_random(seed);
        cobra_graph graph = random_graph(1 + random_below(60));
        settled_count += check_walks(graph, 1U << random_below(20), seed % 2);
    }
    assert_true(settled_count > SEEDS);
}

TEST(probes_are_right_in_extreme_graphs) {
    seed_random(1);
    check_walks(diamonds(73), 1024, false);
    check_walks(diamonds(73), UINT32_MAX, false);
    check_walks(chain_then_switch(2, 50000), 1024, false);
    check_walks(chain_then_switch(100000, 2), 1024, false);
}

TEST(the_heaviest_route_has_no_increments) {
    cobra_graph graph = diamonds(8);
    for (uint32_t route = 0; route < 256; route++) {
        /* Each diamond has the edges: into its arm, past its arm, out of its arm. */
        uint64_t weight[3 * 8];
        for (uint32_t edge = 0; edge < LENGTH(weight); edge++)
            weight[edge] = (route >> edge / 3 & 1) == (edge % 3 == 1) ? 100 : 1;
        plan probes =
            place(&graph, no_cuts(&graph), weight, scratch_array(graph.node_count, sizeof(bool)));
        uint32_t increments = 0;
        for (uint32_t edge = 0; edge < LENGTH(weight); edge++) {
            assert_true(weight[edge] == 1 || !probes.edge_probes[edge].increment);
            increments += probes.edge_probes[edge].increment != 0;
        }
        assert_int_equal(increments, 8);
        cobra_numbering_free(probes.numbering);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(probes_count_the_paths_that_were_walked),
        SCRATCH_TEST(probes_are_right_in_extreme_graphs),
        SCRATCH_TEST(the_heaviest_route_has_no_increments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
