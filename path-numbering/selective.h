/* Selective profiling: probes for chosen paths alone, and an automaton for chosen sequences.
 *
 * Only edges of chosen paths carry increments. Any other edge ends the tracking, and costs nothing
 * unless it leads back onto a chosen path: there it makes the register negative for the rest of the
 * path. So where a probe counts, the register holds the path's true id or no id at all. */
#ifndef COBRA_PATH_NUMBERING_SELECTIVE_H
#define COBRA_PATH_NUMBERING_SELECTIVE_H

#include <stddef.h>

#include "path-numbering/kinds.h"
#include "path-numbering/placement.h"

/* The automaton's table is square in the paths of a function's sequences. */
#define COBRA_MOST_SELECTED_STEPS 1024

typedef struct {
    const cobra_sequence *sequences; /* distinct; a chosen path alone is one of length 1 */
    uint32_t count;
} cobra_chosen;

/* Whether the order of paths matters, so that the automaton is needed. */
bool cobra_chosen_has_order(cobra_chosen chosen);

/* As cobra_place_probes, for `input` with the values of `numbering`. If order matters, every cut
 * edge counts, so that a path that is not chosen can reset the automaton. */
bool cobra_place_selective_probes(const cobra_placement_input *input, cobra_numbering *numbering,
                                  cobra_chosen chosen, cobra_probe *edge_probes,
                                  cobra_probe *exit_probes, cobra_error *error);

/* Finds chosen sequences in a call's paths. A call starts in state 0, and a path that is in no
 * sequence leads back there. */
typedef struct {
    uint32_t state_count, symbol_count;
    const uint32_t *symbols; /* the distinct ids of the sequences */
    const uint32_t *next;    /* by symbol, then by state */
    /* By state: 1 plus the index of the longest sequence that has just ended, or zero. */
    const uint32_t *match;
} cobra_automaton;

/* Free the result with free(). */
cobra_automaton *cobra_automaton_new(cobra_chosen chosen, cobra_error *error);

/* So each match of `whole` is also one of `ending`. */
bool cobra_sequence_ends_with(cobra_sequence whole, cobra_sequence ending);

#endif
