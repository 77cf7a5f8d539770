#include "cobra-opt/report/counts/sections.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/predictability.h"
#include "cobra-opt/report/model/line_counts.h"
#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/output/print.h"
#include "support/sort.h"

#define SHOWN_CHOICES 4

/* The monitor watches only hot ones, and each look-up of a select walks the function's sites. */
#define EXAMINED_CHOICES 64

/* A branch or a select. */
typedef struct {
    const cobra_record *record;
    bool is_select;
    uint32_t index;        /* of its block, or of its site */
    double runs, minority; /* the latter did not go the commonest way */
} choice;

static void add_branches(const cobra_record *record, const uint64_t *edge_counts, choice **next) {
    const cobra_graph *graph = &record->function->graph;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        cobra_branch_counts counts = cobra_count_branch(graph, edge_counts, node);
        if (counts.minority > 0)
            *(*next)++ = (choice){record, false, node, counts.runs, counts.minority};
    }
}

static void add_selects(const cobra_record *record, const uint64_t *block_counts, choice **next) {
    const cobra_function *function = record->function;
    for (uint32_t i = 0; i < function->site_count; i++) {
        double runs = (double)block_counts[function->sites[i].block];
        double yes = (double)record->sites[i].total;
        if (function->sites[i].kind == COBRA_SITE_SELECT && yes > 0 && yes < runs)
            *(*next)++ = (choice){record, true, i, runs, fmin(yes, runs - yes)};
    }
}

static bool add_choices(const cobra_record *record, choice **next, cobra_error *error) {
    cobra_flow flow;
    bool ok = cobra_flow_of(&flow, record, error);
    add_selects(record, flow.blocks, next);
    add_branches(record, flow.edges, next);
    cobra_flow_free(&flow);
    return ok;
}

static int least_biased_first(const void *left, const void *right) {
    const choice *a = left, *b = right;
    int order = COBRA_COMPARE(b->minority, a->minority);
    if (!order)
        order = COBRA_COMPARE(a->record, b->record);
    if (!order)
        order = COBRA_COMPARE(a->is_select, b->is_select);
    return order ? order : COBRA_COMPARE(a->index, b->index);
}

static void print_choice(FILE *out, const choice *item, cobra_outcomes outcomes) {
    const cobra_function *function = item->record->function;
    double rate = cobra_misprediction_rate(outcomes, item->minority / item->runs);
    fprintf(out, "  %8s  the %s", cobra_share_figure(rate, 1).text,
            item->is_select ? "select" : "branch");
    if (item->is_select) {
        cobra_print_location(out, item->record, function->sites[item->index].location, " on ");
    } else if (cobra_last_line(function, item->index).outer) {
        fputs(" on ", out);
        cobra_print_line(out, item->record->unit, cobra_last_line(function, item->index));
    }
    fprintf(out, ", which goes its usual way in %s of runs (%s sampled)\n",
            cobra_share_figure(item->runs - item->minority, item->runs).text,
            cobra_count_figure(outcomes.watched).text);
}

static void print_watched(FILE *out, const choice *choices, size_t count,
                          const cobra_facts *facts) {
    for (size_t i = 0, shown = 0; i < count && i < EXAMINED_CHOICES && shown < SHOWN_CHOICES; i++) {
        const choice *item = &choices[i];
        cobra_outcomes outcomes = item->is_select
                                      ? cobra_select_outcomes(item->record, facts, item->index)
                                      : cobra_branch_outcomes(item->record, facts, item->index);
        if (!outcomes.watched)
            continue;
        if (!shown++)
            fputs("\n  Estimated misprediction rates (a select is rated as a branch):\n", out);
        print_choice(out, item, outcomes);
    }
}

bool cobra_print_outcomes(FILE *out, const cobra_entry *entry, const cobra_facts *facts,
                          cobra_error *error) {
    size_t room = 0;
    for (size_t i = 0; i < entry->variant_count; i++) {
        const cobra_function *function = entry->variants[i].record.function;
        room += (size_t)function->graph.node_count + function->site_count;
    }
    choice *choices = xcalloc(room, sizeof *choices), *end = choices;
    bool ok = true;
    for (size_t i = 0; ok && i < entry->variant_count; i++)
        ok = add_choices(&entry->variants[i].record, &end, error);
    qsort(choices, (size_t)(end - choices), sizeof *choices, least_biased_first);
    if (ok)
        print_watched(out, choices, (size_t)(end - choices), facts);
    free(choices);
    return ok;
}
