#include "test-suite/unit/support/graphs.h"

#include <stdlib.h>
#include <string.h>

#include "test-suite/unit/support/scratch.h"

#define WIDEST_RANDOM_SWITCH 8

typedef struct {
    uint32_t node_count, edge_count;
    uint32_t *first_edge, *target;
} builder;

static builder start(size_t most_nodes, size_t most_edges) {
    return (builder){.first_edge = scratch_array(most_nodes + 1, sizeof(uint32_t)),
                     .target = scratch_array(most_edges, sizeof(uint32_t))};
}

static void add_edge(builder *self, uint32_t target) {
    self->target[self->edge_count++] = target;
}

static void end_node(builder *self) {
    self->first_edge[++self->node_count] = self->edge_count;
}

static void add_jump(builder *self, uint32_t target) {
    add_edge(self, target);
    end_node(self);
}

/* Ends the last node. */
static cobra_graph finish(builder *self) {
    end_node(self);
    return (cobra_graph){self->node_count, self->first_edge, self->target};
}

cobra_graph parse_graph(const char *text) {
    builder self = start(strlen(text) + 1, strlen(text));
    while (*text) {
        char *end;
        uint32_t target = (uint32_t)strtoul(text, &end, 10);
        if (end != text)
            add_edge(&self, target);
        else if (*text == ';')
            end_node(&self);
        text = end != text ? end : text + 1;
    }
    return finish(&self);
}

cobra_graph random_graph(uint32_t node_count) {
    static const uint32_t degrees[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, WIDEST_RANDOM_SWITCH};
    builder self = start(node_count, (size_t)node_count * WIDEST_RANDOM_SWITCH);
    for (uint32_t node = 0;; node++) {
        for (uint32_t left = degrees[random_below(sizeof degrees / sizeof *degrees)]; left;
             left--) {
            uint32_t near = node + 1 + random_below(3);
            add_edge(&self, near < node_count && random_below(5) ? near : random_below(node_count));
        }
        if (node + 1 == node_count)
            return finish(&self);
        end_node(&self);
    }
}

cobra_graph chain_then_switch(uint32_t links, uint32_t cases) {
    builder self = start(links + cases + 2UL, links + 2UL * cases);
    for (uint32_t node = 0; node < links; node++)
        add_jump(&self, node + 1);
    for (uint32_t arm = 0; arm < cases; arm++)
        add_edge(&self, links + 1 + arm);
    end_node(&self);
    for (uint32_t arm = 0; arm < cases; arm++)
        add_jump(&self, links + 1 + cases);
    return finish(&self);
}

cobra_graph diamonds(uint32_t count) {
    builder self = start(2UL * count + 1, 3UL * count);
    for (uint32_t node = 0; node < 2 * count; node += 2) {
        add_edge(&self, node + 1);
        add_jump(&self, node + 2);
        add_jump(&self, node + 2);
    }
    return finish(&self);
}

bool *no_cuts(const cobra_graph *graph) {
    return scratch_array(cobra_graph_edge_count(graph), sizeof(bool));
}
