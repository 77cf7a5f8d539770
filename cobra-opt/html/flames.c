/* The page's flame graphs. */
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/model/call_tree.h"

/* A lighter call is given to its caller. It would take a zoom of a hundred times to show it. */
#define LEAST_SHARE 2e-5

/* Rows of a caller's row, a name, the total with callees, and whether it was inlined. */
static void add_calls(json_object *calls, const cobra_call_tree *tree) {
    double *totals = xcalloc(tree->count, sizeof *totals);
    size_t *rows = xcalloc(tree->count, sizeof *rows);
    for (size_t i = tree->count; i--;) {
        totals[i] += (double)tree->calls[i].own;
        totals[tree->calls[i].caller] += i ? totals[i] : 0;
    }
    for (size_t i = 0; i < tree->count; i++) {
        if (totals[i] < totals[0] * LEAST_SHARE)
            continue;
        rows[i] = json_object_array_length(calls);
        json_object *row = cobra_json_array(calls, NULL);
        cobra_json_count(row, NULL, rows[tree->calls[i].caller]);
        cobra_json_name(row, NULL, tree->calls[i].name);
        cobra_json_real(row, NULL, totals[i]);
        cobra_json_count(row, NULL, tree->calls[i].is_inlined);
    }
    free(totals);
    free(rows);
}

bool cobra_add_page_flames(json_object *members, const cobra_report *report, cobra_error *error) {
    cobra_call_tree tree;
    bool ok = cobra_call_tree_of_counts(&tree, report->catalog, error);
    if (ok)
        add_calls(cobra_json_array(members, "counted_calls"), &tree);
    cobra_call_tree_clear(&tree);
    if (!ok)
        return false;
    const cobra_findings *findings = report->findings;
    ok = cobra_call_tree_of_samples(&tree, &findings->observations->contexts, &findings->facts,
                                    error);
    if (ok && tree.count > 1)
        add_calls(cobra_json_array(members, "sampled_calls"), &tree);
    cobra_call_tree_clear(&tree);
    return ok;
}
