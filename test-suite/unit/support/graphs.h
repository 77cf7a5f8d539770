/* Graphs for tests, in scratch memory. */
#ifndef COBRA_TEST_SUPPORT_GRAPHS_H
#define COBRA_TEST_SUPPORT_GRAPHS_H

#include "path-numbering/cuts.h"

/* "1 2; 2; " is node 0 with edges to 1 and 2, node 1 with one to 2, and node 2 with none. */
cobra_graph parse_graph(const char *text);

/* Edges lead anywhere, so there are irreducible loops, self-loops, parallel edges, several exits or
 * none, and nodes that cannot be reached. */
cobra_graph random_graph(uint32_t node_count);

/* A run of `links` plain jumps, then a switch of `cases` arms that meet again at the exit. */
cobra_graph chain_then_switch(uint32_t links, uint32_t cases);

/* `count` if statements in a row, which have 2^count paths. */
cobra_graph diamonds(uint32_t count);

/* By edge, with none set. */
bool *no_cuts(const cobra_graph *graph);

#endif
