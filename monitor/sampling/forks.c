#include "monitor/sampling/forks.h"

#include <stdlib.h>
#include <string.h>

#include "profile/flow.h"
#include "support/sort.h"

/* Walks the functions of a unit, to find the owners of counters in rising order. */
typedef struct {
    const cobra_known_unit *unit;
    uint32_t function, first_counter, first_point;
    cobra_numbering *numbering; /* of that function, once it is needed */
    uint64_t *block_runs;       /* likewise: by block, on the hot paths so far */
} walk;

static uint32_t counter_count(const cobra_function *function) {
    uint32_t count = function->has_entry_counter + cobra_function_path_counters(function);
    for (uint32_t site = 0; site < function->site_count; site++)
        count += !cobra_site_has_table(function->sites[site].kind);
    return count;
}

static void leave_function(walk *w) {
    cobra_numbering_free(w->numbering);
    free(w->block_runs);
    w->numbering = NULL;
    w->block_runs = NULL;
}

static const cobra_function *walk_to(walk *w, const cobra_hot_counter *hot) {
    if (!w->unit || w->unit != hot->unit) {
        leave_function(w);
        *w = (walk){.unit = hot->unit};
    }
    for (; w->function < w->unit->unit->function_count; w->function++) {
        const cobra_function *function = &w->unit->unit->functions[w->function];
        uint32_t count = counter_count(function);
        if (hot->counter - w->first_counter < count)
            return function;
        leave_function(w);
        w->first_counter += count;
        w->first_point += cobra_function_point_count(function);
    }
    return NULL;
}

static void add_branches(walk *w, const cobra_function *function, const cobra_hot_counter *hot,
                         uint32_t id, cobra_buffer *passages) {
    const cobra_graph *graph = &function->graph;
    cobra_error error;
    if (!w->numbering && !(w->numbering = cobra_numbering_new(graph, function->cut, &error)))
        return;
    if (!w->block_runs && !(w->block_runs = calloc(graph->node_count, sizeof *w->block_runs)))
        return;
    cobra_path path = cobra_numbering_decode(w->numbering, id);
    for (uint32_t step = 0; step < cobra_path_length(&path); step++)
        w->block_runs[cobra_path_block(graph, &path, step)] += hot->increase;
    uint32_t approach = path.first_node;
    for (uint32_t step = 0; step < path.edge_count; step++) {
        uint32_t block = cobra_path_block(graph, &path, step), edge = path.edges[step];
        cobra_passage passage = {
            {hot->unit->checksum, COBRA_FACT_BRANCH_OUTCOMES, w->first_point + block},
            hot,
            {edge - graph->first_edge[block], approach, id},
            0};
        if (cobra_graph_out_degree(graph, block) > 1)
            cobra_put_bytes(passages, &passage, sizeof passage);
        approach = approach * 0x9e3779b1U + edge + 1;
    }
}

/* `rank` counts the function's sites that have counters. Its paths have been walked by now. */
static void add_select(const walk *w, const cobra_function *function, const cobra_hot_counter *hot,
                       uint32_t rank, cobra_buffer *passages) {
    const cobra_site *site = function->sites;
    while (cobra_site_has_table(site->kind) || rank--)
        site++;
    cobra_passage passage = {
        .fork = {hot->unit->checksum, COBRA_FACT_SELECT_OUTCOMES, hot->counter},
        .counter = hot,
        .select_runs = w->block_runs ? w->block_runs[site->block] : 0};
    if (site->kind == COBRA_SITE_SELECT && passage.select_runs > hot->increase)
        cobra_put_bytes(passages, &passage, sizeof passage);
}

static void add_counter(walk *w, const cobra_hot_counter *hot, cobra_buffer *passages) {
    const cobra_function *function = hot->increase ? walk_to(w, hot) : NULL;
    if (!function || hot->counter - w->first_counter < function->has_entry_counter)
        return;
    uint32_t id = hot->counter - w->first_counter - function->has_entry_counter;
    if (id >= cobra_function_path_counters(function))
        add_select(w, function, hot, id - cobra_function_path_counters(function), passages);
    else if ((id = cobra_path_of_counter(function, id)) != COBRA_NO_INDEX)
        add_branches(w, function, hot, id, passages);
}

static int compare_counters(const void *left, const void *right) {
    const cobra_hot_counter *a = *(const cobra_hot_counter *const *)left;
    const cobra_hot_counter *b = *(const cobra_hot_counter *const *)right;
    return a->unit != b->unit ? COBRA_COMPARE((uintptr_t)a->unit, (uintptr_t)b->unit)
                              : COBRA_COMPARE(a->counter, b->counter);
}

static int compare_passages(const void *left, const void *right) {
    const cobra_passage *a = left, *b = right;
    int order = memcmp(&a->fork, &b->fork, sizeof a->fork);
    return order ? order : COBRA_COMPARE(b->counter->increase, a->counter->increase);
}

void cobra_list_passages(const cobra_hot_counter *counters, size_t count, cobra_buffer *passages) {
    const cobra_hot_counter **ordered = calloc(count + 1, sizeof(cobra_hot_counter *));
    if (!ordered)
        return;
    for (size_t i = 0; i < count; i++)
        ordered[i] = &counters[i];
    qsort(ordered, count, sizeof(cobra_hot_counter *), compare_counters);
    walk w = {0};
    for (size_t i = 0; i < count; i++)
        add_counter(&w, ordered[i], passages);
    leave_function(&w);
    free(ordered);
    if (passages->size)
        qsort(passages->bytes, passages->size / sizeof(cobra_passage), sizeof(cobra_passage),
              compare_passages);
}
