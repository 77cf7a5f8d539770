#include "monitor/sampling/watchpoint_plan.h"

#include <stdlib.h>
#include <string.h>

#include "support/hash_table.h"

/* A branch that goes one way more often than this cannot be mispredicted much. */
#define STRONG_BIAS 0.97

/* Executions that pass unseen make a pattern look like noise, so this many must be watched. */
#define LEAST_COVERAGE 0.75

/* Each holds a predictor of 2 KB. Past this many, learning starts afresh. */
enum { MOST_REMEMBERED = 256 };

struct cobra_branch_state {
    cobra_branch_key key;
    uint32_t bursts;
    cobra_branch_predictor predictor;
    UT_hash_handle hh;
};

/* The traversals through one branch. */
typedef struct {
    const cobra_traversal *first, *end;
} stretch;

static struct cobra_branch_state *find_state(const cobra_branch_history *history,
                                             const cobra_branch_key *key) {
    struct cobra_branch_state *state;
    HASH_FIND(hh, history->branches, key, sizeof *key, state);
    return state;
}

static struct cobra_branch_state *ensure_state(cobra_branch_history *history,
                                               const cobra_branch_key *key) {
    struct cobra_branch_state *state = find_state(history, key);
    if (state || !(state = calloc(1, sizeof *state)))
        return state;
    if (HASH_COUNT(history->branches) == MOST_REMEMBERED)
        cobra_branch_history_clear(history);
    state->key = *key;
    HASH_ADD(hh, history->branches, key, sizeof state->key, state);
    if (COBRA_HASH_ADDED(state->hh))
        return state;
    free(state);
    return NULL;
}

void cobra_branch_history_clear(cobra_branch_history *history) {
    COBRA_HASH_RELEASE(history->branches, free);
}

static stretch stretch_from(const cobra_traversal *first, const cobra_traversal *limit) {
    stretch s = {first, first};
    while (s.end < limit && !memcmp(&s.end->branch, &first->branch, sizeof first->branch))
        s.end++;
    return s;
}

static size_t place_in(const cobra_watchpoint_plan *plan, const cobra_traversal *traversal) {
    size_t place = 0;
    while (place < plan->counter_count &&
           plan->counters[place].address != traversal->counter->address)
        place++;
    return place;
}

/* Watches the branch's hottest paths, of which at least one must go another way than the first. */
static void choose_counters(stretch s, cobra_watchpoint_plan *plan) {
    bool has_two_ways = false;
    plan->counter_count = 0;
    for (const cobra_traversal *p = s.first; p < s.end && plan->counter_count < COBRA_WATCHPOINTS;
         p++) {
        has_two_ways |= p->outcome.way != s.first->outcome.way;
        if (has_two_ways || plan->counter_count < COBRA_WATCHPOINTS - 1)
            plan->counters[plan->counter_count++] =
                (cobra_watched_counter){p->counter->address, p->counter->increase,
                                        p->select_runs ? p->counter->view : NULL};
    }
}

static double select_expected_misses(const cobra_traversal *select,
                                     const cobra_watchpoint_plan *plan,
                                     struct cobra_planned_branch *branch) {
    *branch = (struct cobra_planned_branch){select->branch, {true, true}, {{0, 0, 0}, {1, 0, 1}}};
    double runs = (double)select->select_runs, yes = (double)select->counter->increase;
    double commonest = yes > runs - yes ? yes : runs - yes;
    return !place_in(plan, select) && commonest < STRONG_BIAS * runs ? runs - commonest : 0;
}

/* How often the branch goes a rarer way on the plan's paths; zero if they do not cover it. */
static double expected_misses(stretch s, const cobra_watchpoint_plan *plan,
                              struct cobra_planned_branch *branch) {
    if (s.first->select_runs)
        return select_expected_misses(s.first, plan, branch);
    double all = 0, watched = 0, commonest = 0;
    *branch = (struct cobra_planned_branch){.key = s.first->branch};
    for (const cobra_traversal *p = s.first; p < s.end; p++) {
        size_t place = place_in(plan, p);
        all += (double)p->counter->increase;
        if (place < plan->counter_count) {
            watched += (double)p->counter->increase;
            branch->passes[place] = true;
            branch->outcomes[place] = p->outcome;
        }
    }
    for (size_t i = 0; i < plan->counter_count; i++) {
        double same_way = 0;
        for (size_t j = 0; j < plan->counter_count; j++)
            if (branch->passes[j] && branch->outcomes[j].way == branch->outcomes[i].way)
                same_way += (double)plan->counters[j].increase;
        commonest = same_way > commonest ? same_way : commonest;
    }
    bool is_served = watched >= LEAST_COVERAGE * all && commonest < STRONG_BIAS * watched;
    return is_served ? watched - commonest : 0;
}

static stretch most_urgent(const cobra_branch_history *history, stretch all) {
    stretch best = {NULL, NULL};
    double best_urgency = 0;
    cobra_watchpoint_plan trial;
    for (stretch s = {NULL, all.first}; s.end < all.end;) {
        s = stretch_from(s.end, all.end);
        choose_counters(s, &trial);
        const struct cobra_branch_state *state = find_state(history, &s.first->branch);
        double turn = state ? state->bursts + 1.0 : 1;
        double urgency = expected_misses(s, &trial, &trial.branches[0]) / (turn * turn);
        if (urgency > best_urgency) {
            best = s;
            best_urgency = urgency;
        }
    }
    return best;
}

static void add_if_served(cobra_branch_history *history, stretch s, cobra_watchpoint_plan *plan) {
    if (plan->branch_count == COBRA_MOST_PLANNED_BRANCHES ||
        expected_misses(s, plan, &plan->branches[plan->branch_count]) == 0)
        return;
    struct cobra_branch_state *state = ensure_state(history, &s.first->branch);
    if (state) {
        state->bursts++;
        plan->branch_count++;
    }
}

bool cobra_plan_watch(cobra_branch_history *history, cobra_hot_counter *counters, size_t count,
                      cobra_watchpoint_plan *plan) {
    cobra_traversals traversals = cobra_list_traversals(counters, count);
    plan->branch_count = 0;
    stretch all = {traversals.items, traversals.count ? traversals.items + traversals.count : NULL};
    stretch chosen = most_urgent(history, all);
    if (chosen.first) {
        choose_counters(chosen, plan);
        add_if_served(history, chosen, plan);
        for (stretch s = {NULL, all.first}; s.end < all.end;)
            if ((s = stretch_from(s.end, all.end)).first != chosen.first)
                add_if_served(history, s, plan);
    }
    free(traversals.items);
    return plan->branch_count;
}

static bool add_score(const cobra_branch_key *key, cobra_prediction_score score, cobra_facts *facts,
                      cobra_error *error) {
    cobra_fact right = {key->unit, key->kind, key->index, COBRA_OUTCOME_PREDICTED, score.predicted};
    cobra_fact wrong = {key->unit, key->kind, key->index, COBRA_OUTCOME_MISPREDICTED,
                        score.mispredicted};
    return cobra_facts_add(facts, right, error) && cobra_facts_add(facts, wrong, error);
}

bool cobra_score_watch(cobra_branch_history *history, const cobra_watchpoint_plan *plan,
                       const cobra_hit *hits, size_t count, cobra_facts *facts,
                       cobra_error *error) {
    for (size_t i = 0; i < plan->branch_count; i++) {
        const struct cobra_planned_branch *branch = &plan->branches[i];
        struct cobra_branch_state *state = find_state(history, &branch->key);
        if (!state)
            continue;
        cobra_branch_outcome outcomes[COBRA_MOST_HITS];
        size_t length = 0;
        for (size_t hit = 0; hit < count && length < COBRA_MOST_HITS; hit++)
            if (branch->passes[hits[hit]])
                outcomes[length++] = branch->outcomes[hits[hit]];
        if (!add_score(&branch->key,
                       cobra_branch_predictor_run(&state->predictor, outcomes, length), facts,
                       error))
            return false;
    }
    return true;
}
