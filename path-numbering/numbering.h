/* Ball-Larus numbering: gives each acyclic path of a graph an id in [0, path_count).
 *
 * A path starts at the entry or at the target of a cut edge, and ends at an exit or by taking a
 * cut edge. Ids depend on the graph and the cuts alone, and stored profiles rely on them. */
#ifndef COBRA_PATH_NUMBERING_NUMBERING_H
#define COBRA_PATH_NUMBERING_NUMBERING_H

#include "path-numbering/graph.h"

typedef struct cobra_numbering cobra_numbering;

typedef struct {
    uint32_t first_node;
    uint32_t edge_count;
    const uint32_t *edges; /* in order; owned by the numbering, until its next decode */
    bool from_entry;       /* else it starts after a cut edge */
    bool ends_in_cut;      /* then the last edge's target belongs to the next path */
} cobra_path;

/* Numbers `graph` with the edges set in `cut` removed. Both must outlive the result.
 * Fails if a cycle is left, or if the ids do not fit in 62 bits. */
cobra_numbering *cobra_numbering_new(const cobra_graph *graph, const bool *cut, cobra_error *error);
void cobra_numbering_free(cobra_numbering *numbering);

uint64_t cobra_numbering_path_count(const cobra_numbering *numbering);

/* The paths that start at the entry have the ids in [0, this). */
uint64_t cobra_numbering_entry_path_count(const cobra_numbering *numbering);

/* A path's id is its start value plus the values of its edges. The start value is 0 at the entry,
 * and the restart value of its first node after a cut. */
uint64_t cobra_numbering_edge_value(const cobra_numbering *numbering, uint32_t edge);
uint64_t cobra_numbering_restart_value(const cobra_numbering *numbering, uint32_t node);

/* The same values as arrays, which the numbering owns. Other numberings have such values too. */
typedef struct {
    const uint64_t *edge, *restart;
} cobra_path_values;

cobra_path_values cobra_numbering_values(const cobra_numbering *numbering);

/* The path with this id, which must be below the path count. */
cobra_path cobra_numbering_decode(cobra_numbering *numbering, uint64_t id);

#endif
