/* The page's flame graphs. */
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/model/call_tree.h"

/* A lighter call is given to its caller. It would take a zoom of a hundred times to show it. */
#define LEAST_SHARE 2e-5

/* Rows of a caller's row, a name, the total with callees, and whether it was inlined. */
static json_object *new_calls(const cobra_call_tree *tree) {
    double *totals = xcalloc(tree->count, sizeof *totals);
    size_t *rows = xcalloc(tree->count, sizeof *rows);
    for (size_t i = tree->count; i--;) {
        totals[i] += (double)tree->calls[i].own;
        totals[tree->calls[i].caller] += i ? totals[i] : 0;
    }
    json_object *calls = json_object_new_array();
    for (size_t i = 0; i < tree->count; i++) {
        if (totals[i] < totals[0] * LEAST_SHARE)
            continue;
        rows[i] = json_object_array_length(calls);
        json_object *row = cobra_push(calls, json_object_new_array());
        cobra_push_count(row, rows[tree->calls[i].caller]);
        cobra_push(row, cobra_json_name(tree->calls[i].name));
        cobra_push(row, json_object_new_double(totals[i]));
        cobra_push_count(row, tree->calls[i].is_inlined);
    }
    free(totals);
    free(rows);
    return calls;
}

bool cobra_write_page_flames(FILE *out, const cobra_report *report, cobra_error *error) {
    cobra_call_tree tree;
    bool ok = cobra_call_tree_of_counts(&tree, report->catalog, error);
    if (ok)
        cobra_emit(out, ",\"counted_calls\":", new_calls(&tree));
    cobra_call_tree_clear(&tree);
    if (!ok)
        return false;
    const cobra_findings *findings = report->findings;
    ok = cobra_call_tree_of_samples(&tree, &findings->observations->contexts, &findings->facts,
                                    error);
    if (ok && tree.count > 1)
        cobra_emit(out, ",\"sampled_calls\":", new_calls(&tree));
    cobra_call_tree_clear(&tree);
    return ok;
}
