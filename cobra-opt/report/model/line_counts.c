#include "cobra-opt/report/model/line_counts.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "profile/flow.h"
#include "profile/units/unit_sources.h"
#include "support/saturate.h"

bool cobra_flow_of(cobra_flow *flow, const cobra_record *record, cobra_error *error) {
    const cobra_graph *graph = &record->function->graph;
    flow->blocks = xcalloc(graph->node_count, sizeof *flow->blocks);
    flow->edges = xcalloc(cobra_graph_edge_count(graph), sizeof *flow->edges);
    return cobra_flow_add(record, flow->blocks, flow->edges, error);
}

void cobra_flow_free(cobra_flow *flow) {
    free(flow->blocks);
    free(flow->edges);
}

double *cobra_loop_entries(const cobra_function *function, const uint64_t *edge_counts) {
    const cobra_graph *graph = &function->graph;
    double *entries = xcalloc(function->loop_count, sizeof *entries);
    for (uint32_t from = 0; from < graph->node_count; from++) {
        for (uint32_t edge = graph->first_edge[from]; edge < graph->first_edge[from + 1]; edge++) {
            uint32_t loop = function->blocks[graph->target[edge]].loop;
            if (edge_counts[edge] && loop != COBRA_NO_INDEX &&
                !cobra_loop_holds(function, loop, function->blocks[from].loop))
                entries[loop] += (double)edge_counts[edge];
        }
    }
    return entries;
}

cobra_branch_counts cobra_count_branch(const cobra_graph *graph, const uint64_t *edge_counts,
                                       uint32_t block) {
    double runs = 0, commonest = 0;
    for (uint32_t edge = graph->first_edge[block]; edge < graph->first_edge[block + 1]; edge++) {
        runs += (double)edge_counts[edge];
        commonest = fmax(commonest, (double)edge_counts[edge]);
    }
    return (cobra_branch_counts){runs, runs - commonest};
}

void cobra_spread_over_block(const cobra_function *function, uint32_t block, uint64_t amount,
                             uint64_t *by_location) {
    uint32_t count = function->blocks[block].line_count;
    const uint32_t *lines = function->block_lines + function->blocks[block].first_line;
    if (!count)
        cobra_accumulate(&by_location[function->location_count], amount);
    for (uint32_t i = 0; i < count; i++)
        cobra_accumulate(&by_location[lines[i]], amount / count + (i < amount % count));
}

uint64_t *cobra_location_work(const cobra_function *function, const uint64_t *block_counts) {
    uint64_t *work = xcalloc(function->location_count + 1UL, sizeof *work);
    for (uint32_t block = 0; block < function->graph.node_count; block++)
        cobra_spread_over_block(
            function, block,
            cobra_saturating_multiply(block_counts[block], function->blocks[block].size), work);
    return work;
}

/* Calls that already have a count had it from an earlier block, as did those around them. */
static void note_calls(const cobra_function *function, uint32_t location, uint64_t count,
                       uint64_t *calls) {
    for (uint32_t call = function->locations[location].inlined_at;
         call != COBRA_NO_INDEX && !calls[call]; call = function->locations[call].inlined_at)
        calls[call] = count;
}

uint64_t *cobra_location_runs(const cobra_function *function, const uint64_t *block_counts) {
    uint64_t *runs = xcalloc(function->location_count + 1UL, sizeof *runs);
    uint64_t *calls = xcalloc(function->location_count, sizeof *calls);
    for (uint32_t block = 0; block < function->graph.node_count; block++) {
        uint64_t count = block_counts[block];
        const uint32_t *lines = function->block_lines + function->blocks[block].first_line;
        for (uint32_t i = 0; count && i < function->blocks[block].line_count; i++) {
            runs[lines[i]] = count > runs[lines[i]] ? count : runs[lines[i]];
            note_calls(function, lines[i], count, calls);
        }
    }
    for (uint32_t i = 0; i < function->location_count; i++)
        runs[i] = runs[i] ? runs[i] : calls[i];
    free(calls);
    return runs;
}

static cobra_source_frame frame_at(const cobra_record *record, const cobra_location *location) {
    const char *const *strings = record->unit->strings;
    bool is_inlined = location->inlined_at != COBRA_NO_INDEX;
    return (cobra_source_frame){is_inlined ? strings[location->inlined_name]
                                           : record->function->name,
                                strings[location->file], location->line,
                                cobra_definition_line(record->unit, record->function, location)};
}

size_t cobra_frames_of(const cobra_record *record, uint32_t location,
                       cobra_source_frame frames[COBRA_MOST_FRAMES]) {
    const cobra_function *function = record->function;
    if (location >= function->location_count) {
        cobra_location start = {function->file, function->line, COBRA_NO_INDEX, 0};
        frames[0] = frame_at(record, &start);
        return 1;
    }
    size_t count = 0;
    for (const cobra_location *next = &function->locations[location];
         next->inlined_at != COBRA_NO_INDEX && count + 1 < COBRA_MOST_FRAMES;
         next = &function->locations[next->inlined_at])
        frames[count++] = frame_at(record, next);
    frames[count] = frame_at(record, &function->locations[function->outermost[location]]);
    return count + 1;
}
