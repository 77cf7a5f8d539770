/* Each kind against a brute-force count of random walks through random cyclic graphs. */
#include <stdlib.h>

#include "path-numbering/cyclic.h"
#include "path-numbering/forest.h"
#include "path-numbering/preferential.h"
#include "path-numbering/selective.h"
#include "path-numbering/trace_coder.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/scratch.h"

enum { SEEDS = 400, CALLS = 6, MOST_PATHS = 60, MOST_CHOSEN = 8, MOST_EVENTS = 20000 };

typedef struct {
    cobra_graph graph;
    cobra_numbering *numbering;
    uint32_t path_count;
    cobra_placement_input input;
    cobra_probe *edge_probes, *exit_probes;
    cobra_sequence calls[CALLS];
} subject;

/* It adds up edge values, and so relies on no probe. A call that is too long is broken off. */
static cobra_sequence random_call(const subject *self) {
    uint32_t *ids = scratch_array(MOST_PATHS, sizeof *ids), length = 0;
    for (uint32_t node = 0; length < MOST_PATHS;) {
        uint32_t degree = cobra_graph_out_degree(&self->graph, node);
        if (!degree)
            return (cobra_sequence){length + 1, ids};
        uint32_t edge = self->graph.first_edge[node] + random_below(degree);
        ids[length] += self->input.values.edge[edge];
        node = self->graph.target[edge];
        if (self->input.cut[edge] && ++length < MOST_PATHS)
            ids[length] = self->input.values.restart[node];
    }
    return (cobra_sequence){length, ids};
}

static void for_each_subject(void (*check)(subject *)) {
    for (int seed = 0; seed < SEEDS; seed++) {
        seed_random(seed);
        subject self = {.graph = random_graph(1 + random_below(30))};
        uint32_t edge_count = cobra_graph_edge_count(&self.graph);
        bool *cut = no_cuts(&self.graph);
        uint64_t *weight = scratch_array(edge_count, sizeof *weight);
        for (uint32_t edge = 0; edge < edge_count; edge++)
            weight[edge] = random_below(20);
        cobra_path_limits limits = {2U << random_below(10), UINT64_MAX};
        assert_succeeds(cobra_choose_cuts(&self.graph, limits, cut, &error));
        assert_succeeds(self.numbering = cobra_numbering_new(&self.graph, cut, &error));
        self.path_count = cobra_numbering_path_count(self.numbering);
        self.input =
            (cobra_placement_input){&self.graph, cut, cobra_numbering_values(self.numbering),
                                    weight, scratch_array(self.graph.node_count, sizeof(bool))};
        self.edge_probes = scratch_array(edge_count, sizeof(cobra_probe));
        self.exit_probes = scratch_array(self.graph.node_count, sizeof(cobra_probe));
        for (int i = 0; i < CALLS; i++)
            self.calls[i] = random_call(&self);
        check(&self);
        cobra_numbering_free(self.numbering);
    }
}

static uint64_t occurrences(const subject *self, cobra_sequence wanted) {
    uint64_t count = 0;
    for (const cobra_sequence *call = self->calls; call < self->calls + CALLS; call++)
        for (uint32_t start = 0; start + wanted.length <= call->length; start++)
            count += !memcmp(call->ids + start, wanted.ids, wanted.length * sizeof *wanted.ids);
    return count;
}

/* Runs the probes along a path. Returns whether one counted, and sets `sum` to what it saw. */
static bool run_path(subject *self, uint32_t id, uint64_t *path_register, uint64_t *sum) {
    cobra_path path = cobra_numbering_decode(self->numbering, id);
    uint32_t node = path.first_node, times_counted = 0;
    for (uint32_t i = 0; i < path.edge_count + !path.ends_in_cut; i++) {
        cobra_probe probe =
            i < path.edge_count ? self->edge_probes[path.edges[i]] : self->exit_probes[node];
        node = i < path.edge_count ? self->graph.target[path.edges[i]] : node;
        *path_register += (uint64_t)probe.increment;
        *sum = probe.counts ? *path_register : *sum;
        times_counted += probe.counts;
        *path_register = probe.restarts ? (uint64_t)probe.restart : *path_register;
    }
    assert_in_range(times_counted, 0, 1);
    return times_counted;
}

typedef struct {
    const subject *walked;
    uint64_t by_length[COBRA_LONGEST_RUN + 1];
} run_totals;

static void check_run(void *context, cobra_sequence run, uint64_t count) {
    run_totals *totals = context;
    assert_int_equal(count, occurrences(totals->walked, run));
    totals->by_length[run.length] += count;
}

static void check_forest(subject *self) {
    uint32_t length = 2 + random_below(COBRA_LONGEST_RUN - 1), leaf_count = 0;
    cobra_window window = cobra_window_for(self->path_count << random_below(16), length);
    cobra_forest_leaf *leaves = scratch_array(CALLS * MOST_PATHS, sizeof *leaves);
    uint64_t expected[COBRA_LONGEST_RUN + 1] = {0};
    for (const cobra_sequence *call = self->calls; call < self->calls + CALLS; call++) {
        uint64_t words[COBRA_LONGEST_RUN] = {0};
        for (uint32_t i = 0; i < call->length; i++) {
            for (uint64_t word = 0, digit = call->ids[i] + 1; word < window.word_count; word++) {
                uint64_t old = words[word];
                words[word] =
                    (old << window.digit_bits) + (digit << cobra_window_low_bit(&window, word));
                digit = old >> (64 - window.digit_bits);
            }
            leaves[leaf_count++] = cobra_forest_leaf_of(&window, words, 1);
            for (uint32_t run = 2; run <= length && run <= i + 1; run++)
                expected[run]++;
        }
    }
    run_totals totals = {.walked = self};
    cobra_forest_walk(leaves, leaf_count, check_run, &totals);
    assert_memory_equal(totals.by_length, expected, sizeof expected);
}

TEST(the_forest_has_every_run_and_no_other) {
    for_each_subject(check_forest);
}

static void check_cyclic(subject *self) {
    cobra_cyclic_code code = cobra_cyclic_code_for(self->path_count);
    for (const cobra_sequence *call = self->calls; call < self->calls + CALLS; call++) {
        uint32_t ids[MOST_PATHS + COBRA_CYCLIC_MOST_IDS], length = 0;
        uint64_t path_register = 1;
        for (uint32_t i = 0; i < call->length; i++) {
            if (path_register > code.most_open) {
                length += cobra_cyclic_decode(&code, path_register, ids + length);
                path_register = 1;
            }
            path_register = path_register * code.radix + call->ids[i];
            assert_true(path_register < COBRA_CYCLIC_LAST);
        }
        length += cobra_cyclic_decode(&code, path_register | COBRA_CYCLIC_LAST, ids + length);
        assert_int_equal(length, call->length);
        assert_memory_equal(ids, call->ids, length * sizeof *ids);
    }
}

TEST(breakpoints_give_back_whole_calls) {
    for_each_subject(check_cyclic);
}

/* The first half of the calls is the training. */
static void check_preferential(subject *self) {
    uint32_t *known = scratch_array(self->path_count, sizeof *known), known_count = 0;
    uint32_t *rank = scratch_array(self->path_count, sizeof *rank);
    for (const cobra_sequence *call = self->calls; call < self->calls + CALLS / 2; call++)
        for (const uint32_t *id = call->ids; id < call->ids + call->length; id++)
            if (!rank[*id])
                known[(rank[*id] = ++known_count) - 1] = *id;
    cobra_preferential *compact;
    assert_succeeds(compact = cobra_preferential_new(&self->graph, self->input.cut, self->numbering,
                                                     known, known_count, &error));
    assert_in_range(compact->slot_count, known_count, self->path_count);
    bool *is_taken = scratch_array(compact->slot_count, sizeof *is_taken);
    for (uint32_t i = 0; i < known_count; i++) {
        assert_in_range(compact->slots[i], 0, compact->slot_count - 1);
        assert_false(is_taken[compact->slots[i]]);
        is_taken[compact->slots[i]] = true;
    }
    self->input.values = compact->values;
    assert_succeeds(cobra_place_probes(&self->input, self->edge_probes, self->exit_probes, &error));
    for (const cobra_sequence *call = self->calls; call < self->calls + CALLS; call++) {
        uint64_t path_register = 0, sum = 0;
        for (const uint32_t *id = call->ids; id < call->ids + call->length; id++) {
            assert_true(run_path(self, *id, &path_register, &sum));
            int64_t slot = (int64_t)(sum + compact->entry_value -
                                     ((uint64_t)*id << COBRA_PREFERENTIAL_ID_SHIFT));
            assert_true(rank[*id] ? slot == compact->slots[rank[*id] - 1] : slot == (int32_t)slot);
        }
    }
    free(compact);
}

TEST(known_paths_get_distinct_slots_and_new_ones_keep_their_ids) {
    for_each_subject(check_preferential);
}

TEST(few_known_paths_of_many_take_few_slots) {
    cobra_graph graph = diamonds(16);
    const bool *cut = no_cuts(&graph);
    const uint32_t known[] = {0, 77, 4097, 30000, 30001, 65535};
    cobra_numbering *numbering;
    cobra_preferential *compact;
    assert_succeeds(numbering = cobra_numbering_new(&graph, cut, &error));
    assert_succeeds(
        compact = cobra_preferential_new(&graph, cut, numbering, known, LENGTH(known), &error));
    assert_in_range(compact->slot_count, LENGTH(known), 2 * LENGTH(known));
    free(compact);
    cobra_numbering_free(numbering);
}

static cobra_chosen choose_some(const subject *self) {
    cobra_sequence *sequences = scratch_array(MOST_CHOSEN, sizeof *sequences);
    uint32_t count = 0, longest = 1 + 4 * random_below(2);
    for (uint32_t tries = 1 + random_below(MOST_CHOSEN); tries--;) {
        cobra_sequence call = self->calls[random_below(CALLS)];
        uint32_t length = 1 + random_below(call.length < longest ? call.length : longest);
        cobra_sequence part = {length, call.ids + random_below(call.length - length + 1)};
        bool is_new = true;
        for (uint32_t i = 0; i < count; i++)
            is_new &=
                sequences[i].length != length || !cobra_sequence_ends_with(sequences[i], part);
        if (is_new)
            sequences[count++] = part;
    }
    return (cobra_chosen){sequences, count};
}

static uint32_t next_state(const cobra_automaton *machine, uint32_t state, uint64_t sum) {
    for (uint32_t symbol = 0; symbol < machine->symbol_count; symbol++)
        if (machine->symbols[symbol] == sum)
            return machine->next[symbol * machine->state_count + state];
    return 0;
}

static void check_selective(subject *self) {
    cobra_chosen chosen = choose_some(self);
    cobra_automaton *machine;
    assert_succeeds(machine = cobra_automaton_new(chosen, &error));
    assert_succeeds(cobra_place_selective_probes(&self->input, self->numbering, chosen,
                                                 self->edge_probes, self->exit_probes, &error));
    uint64_t matches[MOST_CHOSEN + 1] = {0};
    for (const cobra_sequence *call = self->calls; call < self->calls + CALLS; call++) {
        uint64_t path_register = 0, sum = 0;
        for (uint32_t i = 0, state = 0; i < call->length; i++) {
            if (!run_path(self, call->ids[i], &path_register, &sum))
                continue;
            /* The probe of an edge that no chosen path takes only resets the state. */
            cobra_path path = cobra_numbering_decode(self->numbering, call->ids[i]);
            bool is_checked = false;
            for (uint32_t symbol = 0; symbol < machine->symbol_count; symbol++) {
                uint32_t last = path.ends_in_cut ? path.edges[path.edge_count - 1] : 0;
                cobra_path other =
                    cobra_numbering_decode(self->numbering, machine->symbols[symbol]);
                is_checked |= !path.ends_in_cut ||
                              (other.ends_in_cut && other.edges[other.edge_count - 1] == last);
                path = cobra_numbering_decode(self->numbering, call->ids[i]);
            }
            assert_true(!is_checked || sum == call->ids[i] || (int64_t)sum < 0);
            state = is_checked ? next_state(machine, state, sum) : 0;
            matches[machine->match[state]]++;
        }
    }
    for (uint32_t i = 0; i < chosen.count; i++) {
        uint64_t count = 0;
        for (uint32_t longer = 0; longer < chosen.count; longer++)
            if (cobra_sequence_ends_with(chosen.sequences[longer], chosen.sequences[i]))
                count += matches[longer + 1];
        assert_int_equal(count, occurrences(self, chosen.sequences[i]));
    }
    free(machine);
}

TEST(chosen_sequences_are_counted_and_nothing_else_is) {
    for_each_subject(check_selective);
}

/* Codes in batches of `room` bytes, and returns their total. */
static size_t check_round_trip(const uint32_t *events, size_t count, size_t room) {
    cobra_trace_model *writer = calloc(1, cobra_trace_model_size());
    cobra_trace_model *reader = calloc(1, cobra_trace_model_size());
    uint8_t *bytes = scratch_array(room, 1);
    uint32_t *decoded = scratch_array(count, sizeof *decoded);
    size_t total = 0;
    for (size_t done = 0, taken; done < count; done += taken) {
        size_t size = room;
        taken = cobra_trace_encode(writer, events + done, count - done, bytes, &size);
        assert_true(taken && size <= room);
        assert_int_equal(cobra_trace_decode(reader, bytes, size, decoded + done, taken), taken);
        total += size;
    }
    assert_memory_equal(decoded, events, count * sizeof *events);
    free(writer);
    free(reader);
    return total;
}

static void check_trace(subject *self) {
    uint32_t events[4 * CALLS * MOST_PATHS], count = 0;
    for (int i = 0; i < 4 * CALLS; i++) {
        cobra_sequence call = self->calls[random_below(CALLS)];
        memcpy(events + count, call.ids, call.length * sizeof *events);
        count += call.length;
    }
    check_round_trip(events, count, COBRA_TRACE_LEAST_ROOM + random_below(200));
}

TEST(traces_of_walks_are_decoded_as_they_were) {
    for_each_subject(check_trace);
}

TEST(a_pattern_costs_little_and_noise_is_still_exact) {
    uint32_t *events = scratch_array(MOST_EVENTS, sizeof *events);
    for (uint32_t i = 0; i < MOST_EVENTS; i++)
        events[i] = i % 3 == 2 ? 40 : 44;
    assert_in_range(check_round_trip(events, MOST_EVENTS, 4096), 1, MOST_EVENTS / 200);
    seed_random(1);
    for (uint32_t i = 0; i < MOST_EVENTS; i++)
        events[i] = i % 7 ? random_below(UINT32_MAX) >> random_below(32) : UINT32_MAX * (i % 2);
    check_round_trip(events, MOST_EVENTS, 4096);
}

TEST(cut_bytes_give_the_first_events_and_no_wrong_one) {
    uint32_t events[500], decoded[LENGTH(events)];
    uint8_t bytes[4096];
    seed_random(2);
    for (size_t i = 0; i < LENGTH(events); i++)
        events[i] = 4 + 4 * random_below(9);
    size_t size = sizeof bytes, before = 0;
    cobra_trace_encode(scratch_array(cobra_trace_model_size(), 1), events, LENGTH(events), bytes,
                       &size);
    for (size_t kept = 0; kept < size; kept += 20) {
        size_t count = cobra_trace_decode(scratch_array(cobra_trace_model_size(), 1), bytes, kept,
                                          decoded, LENGTH(events));
        assert_in_range(count, before + (kept > 0), LENGTH(events) - 1);
        assert_memory_equal(decoded, events, count * sizeof *events);
        before = count;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_forest_has_every_run_and_no_other),
        SCRATCH_TEST(breakpoints_give_back_whole_calls),
        SCRATCH_TEST(known_paths_get_distinct_slots_and_new_ones_keep_their_ids),
        SCRATCH_TEST(few_known_paths_of_many_take_few_slots),
        SCRATCH_TEST(chosen_sequences_are_counted_and_nothing_else_is),
        SCRATCH_TEST(traces_of_walks_are_decoded_as_they_were),
        SCRATCH_TEST(a_pattern_costs_little_and_noise_is_still_exact),
        SCRATCH_TEST(cut_bytes_give_the_first_events_and_no_wrong_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
