#include "path-numbering/selective.h"

#include <stdlib.h>
#include <string.h>

/* Below every id by more than a path can add, and small enough for one instruction. */
#define NO_ID INT32_MIN

enum { ON_PATH = 1, STARTS_PATH = 2 };

bool cobra_chosen_has_order(cobra_chosen chosen) {
    for (uint32_t i = 0; i < chosen.count; i++)
        if (chosen.sequences[i].length > 1)
            return true;
    return false;
}

static void mark_path(const cobra_graph *graph, cobra_path path, bool *is_used, uint8_t *marks) {
    marks[path.first_node] |= ON_PATH | (path.from_entry ? 0 : STARTS_PATH);
    for (uint32_t i = 0; i < path.edge_count; i++) {
        is_used[path.edges[i]] = true;
        if (i + path.ends_in_cut < path.edge_count)
            marks[graph->target[path.edges[i]]] |= ON_PATH;
    }
}

/* `probe` was placed as if the edge were cut. */
static void settle_restart(const cobra_placement_input *input, const uint8_t *marks, uint32_t edge,
                           cobra_probe *probe) {
    uint32_t to = input->graph->target[edge];
    if (input->cut[edge] && marks[to] & STARTS_PATH)
        return;
    probe->restarts = marks[to] && !input->settled[to];
    probe->restart =
        probe->restarts ? probe->restart - (int64_t)input->values.restart[to] + NO_ID : 0;
}

bool cobra_place_selective_probes(const cobra_placement_input *input, cobra_numbering *numbering,
                                  cobra_chosen chosen, cobra_probe *edge_probes,
                                  cobra_probe *exit_probes, cobra_error *error) {
    const cobra_graph *graph = input->graph;
    uint32_t edge_count = cobra_graph_edge_count(graph);
    bool *is_used = calloc(edge_count + 1UL, 1), *ends_tracking = calloc(edge_count + 1UL, 1);
    uint8_t *marks = calloc(graph->node_count, 1);
    bool ok = is_used && ends_tracking && marks;
    if (!ok) {
        cobra_out_of_memory(error);
        goto out;
    }
    for (const cobra_sequence *s = chosen.sequences; s < chosen.sequences + chosen.count; s++)
        for (uint32_t i = 0; i < s->length; i++)
            mark_path(graph, cobra_numbering_decode(numbering, s->ids[i]), is_used, marks);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        ends_tracking[edge] = input->cut[edge] || !is_used[edge];
    cobra_placement_input tracked = *input;
    tracked.cut = ends_tracking;
    ok = cobra_place_probes(&tracked, edge_probes, exit_probes, error);
    bool has_order = cobra_chosen_has_order(chosen);
    for (uint32_t edge = 0; ok && edge < edge_count; edge++) {
        if (!is_used[edge]) {
            edge_probes[edge].counts = has_order && input->cut[edge];
            edge_probes[edge].increment = 0;
        }
        if (ends_tracking[edge])
            settle_restart(input, marks, edge, &edge_probes[edge]);
    }
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (!marks[node])
            exit_probes[node] = (cobra_probe){0};
out:
    free(is_used);
    free(ends_tracking);
    free(marks);
    return ok;
}

bool cobra_sequence_ends_with(cobra_sequence whole, cobra_sequence ending) {
    return ending.length <= whole.length && !memcmp(whole.ids + whole.length - ending.length,
                                                    ending.ids, ending.length * sizeof *ending.ids);
}

/* The automaton is Aho and Corasick's: a trie of the sequences, whose missing edges lead to the
 * longest ending that the trie has. */
typedef struct {
    cobra_automaton *result;
    uint32_t *symbols, *next, *match;
} builder;

static uint32_t symbol_of(builder *self, uint32_t id) {
    uint32_t symbol = 0;
    while (symbol < self->result->symbol_count && self->symbols[symbol] != id)
        symbol++;
    if (symbol == self->result->symbol_count)
        self->symbols[self->result->symbol_count++] = id;
    return symbol;
}

static void grow_trie(builder *self, cobra_chosen chosen) {
    for (uint32_t i = 0, used = 1; i < chosen.count; i++) {
        uint32_t state = 0;
        for (uint32_t step = 0; step < chosen.sequences[i].length; step++) {
            uint32_t symbol = symbol_of(self, chosen.sequences[i].ids[step]);
            uint32_t *next = &self->next[symbol * self->result->state_count + state];
            state = *next = *next ? *next : used++;
        }
        self->match[state] = i + 1;
    }
}

static void close_trie(builder *self) {
    uint32_t queue[COBRA_MOST_SELECTED_STEPS + 1] = {0},
                                               ending[COBRA_MOST_SELECTED_STEPS + 1] = {0};
    for (uint32_t head = 0, tail = 1; head < tail; head++) {
        uint32_t state = queue[head];
        if (!self->match[state])
            self->match[state] = self->match[ending[state]];
        for (uint32_t symbol = 0; symbol < self->result->symbol_count; symbol++) {
            uint32_t *next = &self->next[symbol * self->result->state_count];
            uint32_t otherwise = state ? next[ending[state]] : 0;
            if (next[state])
                ending[queue[tail++] = next[state]] = otherwise;
            else
                next[state] = otherwise;
        }
    }
}

cobra_automaton *cobra_automaton_new(cobra_chosen chosen, cobra_error *error) {
    size_t states = 1;
    for (uint32_t i = 0; i < chosen.count; i++)
        states += chosen.sequences[i].length;
    if (states > COBRA_MOST_SELECTED_STEPS + 1) {
        cobra_fail(error, "more than %d paths of one function are chosen",
                   COBRA_MOST_SELECTED_STEPS);
        return NULL;
    }
    cobra_automaton *result = calloc(1, sizeof *result + (2 + states) * states * sizeof(uint32_t));
    if (!result) {
        cobra_out_of_memory(error);
        return NULL;
    }
    uint32_t *words = (uint32_t *)(result + 1);
    builder self = {result, words, words + 2 * states, words + states};
    *result = (cobra_automaton){(uint32_t)states, 0, self.symbols, self.next, self.match};
    grow_trie(&self, chosen);
    close_trie(&self);
    return result;
}
