#include "cobra-opt/report/branches.h"

#include <inttypes.h>
#include <math.h>

#include "cobra-opt/report/correlation.h"
#include "cobra-opt/report/lines.h"
#include "cobra-opt/report/print.h"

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
static bool find_destination(const cobra_function *function, cobra_outcome outcome,
                             cobra_line *line) {
    cobra_line branch = cobra_last_line(function, outcome.block);
    uint32_t node = outcome.successor;
    for (int jumps = 0; jumps <= MOST_JUMPS; jumps++) {
        const cobra_block *block = &function->blocks[node];
        for (uint32_t i = 0; i < block->line_count; i++) {
            *line = cobra_line_at(function, block->first_line + i);
            if (line->outer->line && !is_same_line(*line, branch))
                return true;
        }
        if (cobra_graph_out_degree(&function->graph, node) != 1)
            break;
        node = function->graph.target[function->graph.first_edge[node]];
    }
    return false;
}

static void print_destination(FILE *out, const cobra_record *record, cobra_outcome outcome) {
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
    for (size_t i = 0; i < best.count; i++)
        print_pair(out, &best.pairs[i]);
    return true;
}
