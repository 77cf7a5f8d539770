/* Chooses the edges at which paths end: enough to break every cycle, and more where paths would
 * be too many to give each a counter. */
#ifndef COBRA_PATH_NUMBERING_CUTS_H
#define COBRA_PATH_NUMBERING_CUTS_H

#include "path-numbering/graph.h"

typedef struct {
    /* The most paths that start at one node. A node with more out-edges has one path an edge. */
    uint32_t region_paths;
    /* Regions shrink until the graph has at most this many paths, or they can shrink no more. */
    uint64_t total_paths;
} cobra_path_limits;

/* Sets edges in `cut`. Those already set stay. */
bool cobra_choose_cuts(const cobra_graph *graph, cobra_path_limits limits, bool *cut,
                       cobra_error *error);

#endif
