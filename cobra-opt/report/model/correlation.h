/* Finds pairs of branches whose outcomes go together, which an edge profile cannot show.
 * A branch's outcome is whether it goes to its most frequent successor. Over the paths that hold
 * both branches of a pair, the two outcomes make a 2 x 2 table, and its phi coefficient decides. */
#ifndef COBRA_OPT_REPORT_MODEL_CORRELATION_H
#define COBRA_OPT_REPORT_MODEL_CORRELATION_H

#include "cobra-opt/report/model/variant.h"

typedef struct {
    uint32_t block, successor;
} cobra_branch_edge;

typedef struct {
    const cobra_variant *variant;
    cobra_branch_edge first, second; /* in the order in which they run */
    double runs[2][2]; /* by whether the first came about, and whether the second did */
    double phi;        /* from -1 to 1; zero for independent branches */
    double gain;       /* ranks the pairs: their runs, times the square of phi */
} cobra_correlation;

#define COBRA_KEPT_CORRELATIONS 3

/* The strongest pairs so far, best first. Starts zeroed. */
typedef struct {
    size_t count;
    cobra_correlation pairs[COBRA_KEPT_CORRELATIONS];
} cobra_correlations;

/* Lets the pairs of `variant` compete for a place in `best`. */
bool cobra_find_correlations(const cobra_variant *variant, cobra_correlations *best,
                             cobra_error *error);

#endif
