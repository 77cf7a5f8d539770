/* Blocks whose strict hash is unique on both sides are anchors. Matches then grow from each pair to
 * its neighbours, by the surest rule that still finds any. Each rule looks at each pair once. */
#include "analysis/block_match.h"

#include <stdlib.h>

#include "support/pool.h"
#include "support/sort.h"

typedef struct {
    uint32_t hash, position, node;
} candidate;

typedef struct {
    const cobra_function *function;
    cobra_graph reversed;
    uint32_t *partner; /* by node */
    candidate *candidates;
    size_t candidate_count;
} side;

/* When the candidates that share a hash are paired, in their order. */
typedef enum { IF_UNIQUE, IF_AS_MANY, ALWAYS } pairing;

typedef struct {
    bool backward, loose;
    pairing when;
} growth_rule;

/* A branch orders its successors, but predecessors have no order to rely on. */
static const growth_rule RULES[] = {
    {false, false, IF_AS_MANY}, {true, false, IF_UNIQUE}, {false, false, ALWAYS},
    {false, true, ALWAYS},      {true, true, IF_UNIQUE},
};
#define RULE_COUNT (sizeof RULES / sizeof *RULES)

typedef struct {
    side trained, edited;
    uint32_t *matched; /* nodes of `edited`, as they were paired */
    uint32_t matched_count;
    uint32_t grown[RULE_COUNT]; /* how many of them each rule has seen */
} matcher;

static bool reverse_graph(side *self, cobra_pool *pool, cobra_error *error) {
    const cobra_graph *graph = &self->function->graph;
    uint32_t edge_count = cobra_graph_edge_count(graph);
    uint32_t *first = cobra_pool_array(pool, graph->node_count + 2UL, sizeof *first, error);
    uint32_t *source = cobra_pool_array(pool, edge_count, sizeof *source, error);
    if (!first || !source)
        return false;
    for (uint32_t edge = 0; edge < edge_count; edge++)
        first[graph->target[edge] + 2]++;
    for (uint32_t node = 0; node < graph->node_count; node++)
        first[node + 2] += first[node + 1];
    for (uint32_t node = 0; node < graph->node_count; node++)
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
            source[first[graph->target[edge] + 1]++] = node;
    self->reversed = (cobra_graph){graph->node_count, first, source};
    return true;
}

static bool start_side(side *self, cobra_pool *pool, cobra_error *error) {
    const cobra_graph *graph = &self->function->graph;
    self->candidates = cobra_pool_array(
        pool, (size_t)graph->node_count + cobra_graph_edge_count(graph), sizeof(candidate), error);
    if (!self->partner || !self->candidates)
        return false;
    for (uint32_t node = 0; node < graph->node_count; node++)
        self->partner[node] = COBRA_NO_INDEX;
    return reverse_graph(self, pool, error);
}

static bool is_free(const side *self, uint32_t node) {
    return self->partner[node] == COBRA_NO_INDEX;
}

static void offer(side *self, uint32_t node, bool loose) {
    const cobra_block *block = &self->function->blocks[node];
    uint32_t position = (uint32_t)self->candidate_count;
    if (is_free(self, node))
        self->candidates[self->candidate_count++] =
            (candidate){loose ? block->loose_hash : block->strict_hash, position, node};
}

static void offer_all(side *self) {
    self->candidate_count = 0;
    for (uint32_t node = 0; node < self->function->graph.node_count; node++)
        offer(self, node, false);
}

static void offer_neighbours(side *self, uint32_t node, growth_rule rule) {
    const cobra_graph *graph = rule.backward ? &self->reversed : &self->function->graph;
    self->candidate_count = 0;
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
        offer(self, graph->target[edge], rule.loose);
}

static int by_hash(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    return a->hash != b->hash ? COBRA_COMPARE(a->hash, b->hash)
                              : COBRA_COMPARE(a->position, b->position);
}

/* Pairs the two nodes if both are free. */
static void pair(matcher *self, uint32_t trained, uint32_t edited) {
    if (!is_free(&self->trained, trained) || !is_free(&self->edited, edited))
        return;
    self->trained.partner[trained] = edited;
    self->edited.partner[edited] = trained;
    self->matched[self->matched_count++] = edited;
}

typedef struct {
    const candidate *first, *end;
} run;

/* The candidates with this hash, which lie at or after `from`. */
static run find_run(const side *self, const candidate *from, uint32_t hash) {
    const candidate *end = self->candidates + self->candidate_count;
    while (from < end && from->hash < hash)
        from++;
    run found = {from, from};
    while (found.end < end && found.end->hash == hash)
        found.end++;
    return found;
}

static void pair_runs(matcher *self, run trained, run edited, pairing when) {
    ptrdiff_t count = trained.end - trained.first;
    if ((when != ALWAYS && count != edited.end - edited.first) || (when == IF_UNIQUE && count != 1))
        return;
    /* Parallel edges offer a node more than once. */
    while (trained.first < trained.end && edited.first < edited.end) {
        pair(self, trained.first->node, edited.first->node);
        trained.first += !is_free(&self->trained, trained.first->node);
        edited.first += !is_free(&self->edited, edited.first->node);
    }
}

static void pair_candidates(matcher *self, pairing when) {
    side *trained = &self->trained, *edited = &self->edited;
    qsort(trained->candidates, trained->candidate_count, sizeof(candidate), by_hash);
    qsort(edited->candidates, edited->candidate_count, sizeof(candidate), by_hash);
    run before = {.end = trained->candidates}, after = {.end = edited->candidates};
    while (after.end < edited->candidates + edited->candidate_count) {
        uint32_t hash = after.end->hash;
        before = find_run(trained, before.end, hash);
        after = find_run(edited, after.end, hash);
        pair_runs(self, before, after, when);
    }
}

static void pair_by_strict_hash(matcher *self, pairing when) {
    offer_all(&self->trained);
    offer_all(&self->edited);
    pair_candidates(self, when);
}

static void grow(matcher *self) {
    for (size_t rule = 0; rule < RULE_COUNT;) {
        if (self->grown[rule] == self->matched_count) {
            rule++;
            continue;
        }
        uint32_t node = self->matched[self->grown[rule]++];
        offer_neighbours(&self->trained, self->edited.partner[node], RULES[rule]);
        offer_neighbours(&self->edited, node, RULES[rule]);
        pair_candidates(self, RULES[rule].when);
        rule = 0;
    }
}

bool cobra_match_blocks(const cobra_function *trained, const cobra_function *edited,
                        uint32_t *old_block, cobra_error *error) {
    cobra_pool pool = {0};
    matcher self = {
        .trained = {.function = trained,
                    .partner = cobra_pool_array(&pool, trained->graph.node_count, sizeof(uint32_t),
                                                error)},
        .edited = {.function = edited, .partner = old_block},
        .matched = cobra_pool_array(&pool, edited->graph.node_count, sizeof(uint32_t), error),
    };
    bool ok = self.matched && start_side(&self.trained, &pool, error) &&
              start_side(&self.edited, &pool, error);
    if (ok) {
        pair_by_strict_hash(&self, IF_UNIQUE);
        pair(&self, 0, 0);
        grow(&self);
        pair_by_strict_hash(&self, ALWAYS);
        grow(&self);
    }
    cobra_pool_clear(&pool);
    return ok;
}
