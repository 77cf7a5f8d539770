/* Places the probes that compute path ids. The path register is zero at the entry. Increments sit
 * on the chords of a maximum spanning tree, so the heaviest edges carry none. */
#ifndef COBRA_PATH_NUMBERING_PLACEMENT_H
#define COBRA_PATH_NUMBERING_PLACEMENT_H

#include "path-numbering/numbering.h"

/* What to do on an edge, or at an exit, in the order of the fields. */
typedef struct {
    int64_t increment; /* add this to the register */
    bool counts;       /* the register now holds a path's id: count it */
    bool restarts;     /* set the register to `restart` */
    int64_t restart;
} cobra_probe;

typedef struct {
    const cobra_graph *graph;
    const bool *cut;          /* by edge */
    cobra_path_values values; /* of that graph and those cuts */
    const uint64_t *weight;   /* by edge: how often it is expected to run */
    /* By node: a path that enters it is counted on the way in. Such a node is not the entry. It is
     * an exit, or has one edge, which is cut or leads to another such node. No cut leads to it. */
    const bool *settled;
} cobra_placement_input;

/* Fills `edge_probes`, by edge, and `exit_probes`, by node. */
bool cobra_place_probes(const cobra_placement_input *input, cobra_probe *edge_probes,
                        cobra_probe *exit_probes, cobra_error *error);

#endif
