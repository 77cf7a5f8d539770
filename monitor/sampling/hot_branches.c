#include "monitor/sampling/hot_branches.h"

#include <stdlib.h>
#include <string.h>

#include "profile/flow.h"
#include "support/sort.h"

static void add_branches(const cobra_hot_counter *hot, const cobra_counter_meaning *meaning,
                         cobra_traversals *traversals) {
    const cobra_graph *graph = &hot->owner->function->graph;
    uint32_t approach = meaning->path.first_node;
    for (uint32_t step = 0; step < meaning->path.edge_count; step++) {
        uint32_t block = cobra_path_block(graph, &meaning->path, step),
                 edge = meaning->path.edges[step];
        cobra_branch_key key = {hot->owner->unit->checksum, COBRA_FACT_BRANCH_OUTCOMES,
                                hot->owner->first_point + block};
        if (cobra_graph_out_degree(graph, block) > 1)
            COBRA_PUSH(
                traversals,
                {key, hot, {edge - graph->first_edge[block], approach, meaning->path_id}, 0});
        approach = approach * 0x9e3779b1U + edge + 1;
    }
}

/* The counters are those of one function, in order, so its paths come before its selects. */
static void add_function(const cobra_hot_counter *first, const cobra_hot_counter *end,
                         cobra_traversals *traversals) {
    const cobra_graph *graph = &first->owner->function->graph;
    const cobra_known_unit *unit = first->owner->unit;
    uint64_t *block_runs = calloc(graph->node_count, sizeof *block_runs);
    for (const cobra_hot_counter *hot = first; block_runs && hot < end; hot++) {
        cobra_counter_meaning meaning = cobra_decode_counter(hot->owner, hot->index);
        const cobra_site *site = meaning.site;
        cobra_branch_key select = {unit->checksum, COBRA_FACT_SELECT_OUTCOMES,
                                   (uint32_t)(hot->index - unit->first_counter)};
        if (site && site->kind == COBRA_SITE_SELECT && block_runs[site->block] > hot->increase)
            COBRA_PUSH(traversals, {select, hot, .select_runs = block_runs[site->block]});
        if (meaning.path_id == COBRA_NO_INDEX || !hot->increase)
            continue;
        for (uint32_t step = 0; step < cobra_path_length(&meaning.path); step++)
            block_runs[cobra_path_block(graph, &meaning.path, step)] += hot->increase;
        add_branches(hot, &meaning, traversals);
    }
    free(block_runs);
}

static int by_address(const void *left, const void *right) {
    return COBRA_COMPARE(((const cobra_hot_counter *)left)->address,
                         ((const cobra_hot_counter *)right)->address);
}

static int compare_traversals(const void *left, const void *right) {
    const cobra_traversal *a = left, *b = right;
    int order = memcmp(&a->branch, &b->branch, sizeof a->branch);
    return order ? order : COBRA_COMPARE(b->counter->increase, a->counter->increase);
}

cobra_traversals cobra_list_traversals(cobra_hot_counter *counters, size_t count) {
    cobra_traversals traversals = {0};
    qsort(counters, count, sizeof *counters, by_address);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && counters[end].owner == counters[first].owner)
            end++;
        add_function(counters + first, counters + end, &traversals);
    }
    COBRA_SORT(&traversals, compare_traversals);
    return traversals;
}
