/* Bounds are first tightened along the edges. Then the edges into each block, and those out of it,
 * are scaled to its count by turns, which is iterative proportional fitting. */
#include "cobra-opt/explain/mix/code.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

enum { TIGHTENING_ROUNDS = 12, FITTING_ROUNDS = 300 };

typedef struct {
    double in, out;
    double edges[2]; /* taken, next */
    bool has_hidden_entries, has_hidden_exits;
} node;

typedef struct {
    cobra_machine_block *blocks;
    node *nodes;
    uint32_t count;
} network;

static uint32_t target_of(const network *net, uint32_t block, int way) {
    return way ? net->blocks[block].next : net->blocks[block].taken;
}

static void sum_edges(const network *net) {
    for (uint32_t i = 0; i < net->count; i++)
        net->nodes[i].in = 0;
    for (uint32_t i = 0; i < net->count; i++) {
        net->nodes[i].out = net->nodes[i].edges[0] + net->nodes[i].edges[1];
        for (int way = 0; way < 2; way++)
            if (target_of(net, i, way) != COBRA_NO_BLOCK)
                net->nodes[target_of(net, i, way)].in += net->nodes[i].edges[way];
    }
}

static void bound_edges(const network *net) {
    for (uint32_t i = 0; i < net->count; i++)
        for (int way = 0; way < 2; way++)
            if (target_of(net, i, way) != COBRA_NO_BLOCK)
                net->nodes[i].edges[way] =
                    fmin(net->blocks[i].executions, net->blocks[target_of(net, i, way)].executions);
    sum_edges(net);
}

/* Calls, tables and exceptions enter blocks, and returns and tables leave them, by no edge. */
static void find_hidden_edges(const network *net, const cobra_machine_function *function,
                              const bool *is_trusted) {
    bool has_table = false;
    for (uint32_t i = 0; i < function->instruction_count; i++)
        has_table |= function->instructions[i].is_indirect_jump;
    for (uint32_t i = 0; i < net->count; i++) {
        const cobra_machine_block *block = &net->blocks[i];
        const cobra_instruction *last = &function->instructions[block->first + block->count - 1];
        net->nodes[i].has_hidden_exits =
            block->taken == COBRA_NO_BLOCK &&
            (block->next == COBRA_NO_BLOCK || last->kind == COBRA_MIX_BRANCH);
        net->nodes[i].edges[0] = block->taken != COBRA_NO_BLOCK;
        net->nodes[i].edges[1] = block->next != COBRA_NO_BLOCK;
    }
    sum_edges(net);
    for (uint32_t i = 0; i < net->count; i++)
        net->nodes[i].has_hidden_entries =
            !i || (has_table && is_trusted[i]) ||
            (net->nodes[i].in == 0 && !function->instructions[net->blocks[i].first].is_padding);
}

static void tighten(const network *net) {
    bound_edges(net);
    for (uint32_t i = 0; i < net->count; i++) {
        const node *at = &net->nodes[i];
        double *bound = &net->blocks[i].executions;
        *bound = fmin(*bound, fmin(at->has_hidden_entries ? INFINITY : at->in,
                                   at->has_hidden_exits ? INFINITY : at->out));
    }
}

static double wanted(const network *net, uint32_t block, bool is_trusted) {
    const node *at = &net->nodes[block];
    double bound = net->blocks[block].executions;
    if (is_trusted || (at->has_hidden_entries && at->has_hidden_exits))
        return bound;
    return fmin(bound, at->has_hidden_entries ? at->out
                       : at->has_hidden_exits ? at->in
                                              : sqrt(at->in * at->out));
}

static void fit(const network *net, const bool *is_trusted, bool inwards) {
    for (uint32_t i = 0; i < net->count; i++) {
        for (int way = 0; way < 2; way++) {
            uint32_t block = inwards ? target_of(net, i, way) : i;
            if (net->nodes[i].edges[way] == 0)
                continue;
            const node *at = &net->nodes[block];
            double factor = wanted(net, block, is_trusted[block]) / (inwards ? at->in : at->out);
            bool may_fall_short = inwards ? at->has_hidden_entries : at->has_hidden_exits;
            net->nodes[i].edges[way] *= may_fall_short ? fmin(factor, 1) : factor;
        }
    }
    sum_edges(net);
}

void cobra_balance_blocks(cobra_machine_function *function, const bool *is_trusted) {
    network net = {function->blocks, xcalloc(function->block_count, sizeof(node)),
                   function->block_count};
    find_hidden_edges(&net, function, is_trusted);
    for (int round = 0; round < TIGHTENING_ROUNDS; round++)
        tighten(&net);
    for (uint32_t i = 0; i < net.count; i++)
        if (isinf(net.blocks[i].executions))
            net.blocks[i].executions = 0;
    bound_edges(&net);
    for (int round = 0; round < 2 * FITTING_ROUNDS; round++)
        fit(&net, is_trusted, round % 2);
    for (uint32_t i = 0; i < net.count; i++)
        net.blocks[i].executions = wanted(&net, i, is_trusted[i]);
    free(net.nodes);
}
