#include "cobra-opt/report/counts/sections.h"

#include <inttypes.h>
#include <math.h>

#include "cobra-opt/report/model/correlation.h"
#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/output/print.h"

/* A successor with no line of its own is followed through this many plain jumps. */
#define MOST_JUMPS 4

static void print_branch(FILE *out, const cobra_record *record, uint32_t block) {
    cobra_line line = cobra_last_line(record->function, block);
    if (line.outer)
        cobra_print_line(out, record->unit, line);
    else
        fprintf(out, "block %" PRIu32, block);
}

static bool is_same_line(cobra_line a, cobra_line b) {
    return b.outer && a.outer->line == b.outer->line && a.own->line == b.own->line;
}

/* Finds the first line after the branch that is not the branch's own. */
static bool find_destination(const cobra_function *function, cobra_branch_edge outcome,
                             cobra_line *line) {
    cobra_line branch = cobra_last_line(function, outcome.block);
    uint32_t node = outcome.successor;
    for (int jumps = 0; jumps <= MOST_JUMPS; jumps++) {
        const cobra_block *block = &function->blocks[node];
        for (uint32_t i = 0; i < block->line_count; i++) {
            *line = cobra_line_at(function, block->first_line + i);
            if (!line->outer->line || is_same_line(*line, branch))
                continue;
            if (!branch.outer || line->outer->line != branch.outer->line)
                line->own = line->outer; /* what is inlined there does not matter */
            return true;
        }
        if (cobra_graph_out_degree(&function->graph, node) != 1)
            break;
        node = function->graph.target[function->graph.first_edge[node]];
    }
    return false;
}

/* Turns a two-way branch's outcome into its opposite, if only that one leads to a line. */
static bool turn_to_a_line(const cobra_function *function, cobra_branch_edge *outcome) {
    const cobra_graph *graph = &function->graph;
    cobra_line line;
    if (cobra_graph_out_degree(graph, outcome->block) != 2 ||
        find_destination(function, *outcome, &line))
        return false;
    const uint32_t *successors = &graph->target[graph->first_edge[outcome->block]];
    cobra_branch_edge opposite = {outcome->block, successors[successors[0] == outcome->successor]};
    if (!find_destination(function, opposite, &line))
        return false;
    *outcome = opposite;
    return true;
}

static cobra_correlation in_terms_of_lines(const cobra_correlation *found) {
    cobra_correlation pair = *found;
    bool turned_first = turn_to_a_line(pair.variant->record.function, &pair.first);
    bool turned_second = turn_to_a_line(pair.variant->record.function, &pair.second);
    for (int first = 0; first < 2; first++)
        for (int second = 0; second < 2; second++)
            pair.runs[first][second] = found->runs[first ^ turned_first][second ^ turned_second];
    return pair;
}

static void print_destination(FILE *out, const cobra_record *record, cobra_branch_edge outcome) {
    cobra_line line;
    if (find_destination(record->function, outcome, &line)) {
        fputs("to ", out);
        cobra_print_line(out, record->unit, line);
    } else {
        fputs("its usual way", out);
    }
}

static void print_chance(FILE *out, const double runs[2]) {
    double total = runs[0] + runs[1];
    uint64_t count = total < 0x1p64 ? (uint64_t)total : UINT64_MAX;
    fprintf(out, "in %s of %s runs\n", cobra_share_figure(runs[1], total).text,
            cobra_count_figure(count).text);
}

static void print_pair(FILE *out, const cobra_correlation *pair) {
    const cobra_record *record = &pair->variant->record;
    fputs("\n  Correlated branches: ", out);
    print_branch(out, record, pair->first.block);
    fputs(" and ", out);
    print_branch(out, record, pair->second.block);
    fprintf(out, ", strength %.2f\n    when the first goes ", fabs(pair->phi));
    print_destination(out, record, pair->first);
    fputs(", the second goes ", out);
    print_destination(out, record, pair->second);
    fputc(' ', out);
    print_chance(out, pair->runs[true]);
    fputs("    otherwise ", out);
    print_chance(out, pair->runs[false]);
}

bool cobra_print_correlations(FILE *out, const cobra_entry *entry, cobra_error *error) {
    cobra_correlations best = {0};
    for (size_t i = 0; i < entry->variant_count; i++)
        if (!cobra_find_correlations(&entry->variants[i], &best, error))
            return false;
    for (size_t i = 0; i < best.count; i++) {
        cobra_correlation pair = in_terms_of_lines(&best.pairs[i]);
        print_pair(out, &pair);
    }
    return true;
}
