/* The hot paths of one context. Counters do not know their callers, and a sample names a block and
 * not a path. So this estimates the runs of each path that best explain the context's samples. */
#ifndef COBRA_OPT_REPORT_OBSERVED_CONTEXT_PATHS_H
#define COBRA_OPT_REPORT_OBSERVED_CONTEXT_PATHS_H

#include "cobra-opt/report/observed/context_view.h"

typedef struct {
    const cobra_entry_path *path;
    double share; /* of the row's running time */
} cobra_context_path;

enum { COBRA_MOST_CONTEXT_PATHS = 16 };

typedef struct {
    const cobra_entry *entry; /* the counted function that has the row's samples */
    size_t count;
    cobra_context_path paths[COBRA_MOST_CONTEXT_PATHS]; /* heaviest first */
} cobra_context_paths;

/* At most as many as the report shows of a function. None outside instrumented code. */
cobra_context_paths cobra_find_context_paths(const cobra_context_view *view,
                                             const cobra_context_row *row);

#endif
