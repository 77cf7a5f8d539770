#include "monitor/sampling/watch_plan.h"

#include <stdlib.h>
#include <string.h>

#include "support/hash_table.h"

/* A fork that goes one way more often than this cannot be mispredicted much. */
#define STRONG_BIAS 0.97

/* Executions that pass unseen make a pattern look like noise, so this many must be watched. */
#define LEAST_COVERAGE 0.75

/* Each holds a predictor of 2 KB. Past this many, learning starts afresh. */
enum { MOST_REMEMBERED = 256 };

struct cobra_fork_state {
    cobra_fork_key key;
    uint32_t bursts;
    cobra_branch_predictor predictor;
    UT_hash_handle hh;
};

/* The passages through one fork. */
typedef struct {
    const cobra_passage *first, *end;
} stretch;

static struct cobra_fork_state *find_state(const cobra_fork_history *history,
                                           const cobra_fork_key *key) {
    struct cobra_fork_state *state;
    HASH_FIND(hh, history->forks, key, sizeof *key, state);
    return state;
}

static struct cobra_fork_state *ensure_state(cobra_fork_history *history,
                                             const cobra_fork_key *key) {
    struct cobra_fork_state *state = find_state(history, key);
    if (state || !(state = calloc(1, sizeof *state)))
        return state;
    if (HASH_COUNT(history->forks) == MOST_REMEMBERED)
        cobra_fork_history_clear(history);
    state->key = *key;
    HASH_ADD(hh, history->forks, key, sizeof state->key, state);
    if (COBRA_HASH_ADDED(state->hh))
        return state;
    free(state);
    return NULL;
}

void cobra_fork_history_clear(cobra_fork_history *history) {
    COBRA_HASH_RELEASE(history->forks, free);
}

static stretch stretch_from(const cobra_passage *first, const cobra_passage *limit) {
    stretch s = {first, first};
    while (s.end < limit && !memcmp(&s.end->fork, &first->fork, sizeof first->fork))
        s.end++;
    return s;
}

static size_t place_in(const cobra_watch_plan *plan, const cobra_passage *passage) {
    size_t place = 0;
    while (place < plan->counter_count &&
           plan->counters[place].address != passage->counter->address)
        place++;
    return place;
}

/* Watches the fork's hottest paths, of which at least one must go another way than the first. */
static void choose_counters(stretch s, cobra_watch_plan *plan) {
    bool has_two_ways = false;
    plan->counter_count = 0;
    for (const cobra_passage *p = s.first; p < s.end && plan->counter_count < COBRA_WATCHPOINTS;
         p++) {
        has_two_ways |= p->outcome.way != s.first->outcome.way;
        if (has_two_ways || plan->counter_count < COBRA_WATCHPOINTS - 1)
            plan->counters[plan->counter_count++] =
                (cobra_watched_counter){p->counter->address, p->counter->increase,
                                        p->select_runs ? p->counter->view : NULL};
    }
}

static double select_stake(const cobra_passage *select, const cobra_watch_plan *plan,
                           struct cobra_planned_fork *fork) {
    *fork = (struct cobra_planned_fork){select->fork, {true, true}, {{0, 0, 0}, {1, 0, 1}}};
    double runs = (double)select->select_runs, yes = (double)select->counter->increase;
    double commonest = yes > runs - yes ? yes : runs - yes;
    return !place_in(plan, select) && commonest < STRONG_BIAS * runs ? runs - commonest : 0;
}

/* How often the fork goes against its habit on the plan's paths; zero if these do not serve it. */
static double stake(stretch s, const cobra_watch_plan *plan, struct cobra_planned_fork *fork) {
    if (s.first->select_runs)
        return select_stake(s.first, plan, fork);
    double all = 0, watched = 0, commonest = 0;
    *fork = (struct cobra_planned_fork){.key = s.first->fork};
    for (const cobra_passage *p = s.first; p < s.end; p++) {
        size_t place = place_in(plan, p);
        all += (double)p->counter->increase;
        if (place < plan->counter_count) {
            watched += (double)p->counter->increase;
            fork->passes[place] = true;
            fork->outcomes[place] = p->outcome;
        }
    }
    for (size_t i = 0; i < plan->counter_count; i++) {
        double same_way = 0;
        for (size_t j = 0; j < plan->counter_count; j++)
            if (fork->passes[j] && fork->outcomes[j].way == fork->outcomes[i].way)
                same_way += (double)plan->counters[j].increase;
        commonest = same_way > commonest ? same_way : commonest;
    }
    bool is_served = watched >= LEAST_COVERAGE * all && commonest < STRONG_BIAS * watched;
    return is_served ? watched - commonest : 0;
}

static stretch most_urgent(const cobra_fork_history *history, stretch all) {
    stretch best = {NULL, NULL};
    double best_urgency = 0;
    cobra_watch_plan trial;
    for (stretch s = {NULL, all.first}; s.end < all.end;) {
        s = stretch_from(s.end, all.end);
        choose_counters(s, &trial);
        const struct cobra_fork_state *state = find_state(history, &s.first->fork);
        double turn = state ? state->bursts + 1.0 : 1;
        double urgency = stake(s, &trial, &trial.forks[0]) / (turn * turn);
        if (urgency > best_urgency) {
            best = s;
            best_urgency = urgency;
        }
    }
    return best;
}

static void add_if_served(cobra_fork_history *history, stretch s, cobra_watch_plan *plan) {
    if (plan->fork_count == COBRA_MOST_PLANNED_FORKS ||
        stake(s, plan, &plan->forks[plan->fork_count]) == 0)
        return;
    struct cobra_fork_state *state = ensure_state(history, &s.first->fork);
    if (state) {
        state->bursts++;
        plan->fork_count++;
    }
}

bool cobra_plan_watch(cobra_fork_history *history, cobra_hot_counter *counters, size_t count,
                      cobra_watch_plan *plan) {
    cobra_passages passages = cobra_list_passages(counters, count);
    plan->fork_count = 0;
    stretch all = {passages.items, passages.count ? passages.items + passages.count : NULL};
    stretch chosen = most_urgent(history, all);
    if (chosen.first) {
        choose_counters(chosen, plan);
        add_if_served(history, chosen, plan);
        for (stretch s = {NULL, all.first}; s.end < all.end;)
            if ((s = stretch_from(s.end, all.end)).first != chosen.first)
                add_if_served(history, s, plan);
    }
    free(passages.items);
    return plan->fork_count;
}

static bool add_score(const cobra_fork_key *key, cobra_prediction_score score, cobra_facts *facts,
                      cobra_error *error) {
    cobra_fact right = {key->unit, key->kind, key->index, COBRA_OUTCOME_PREDICTED, score.predicted};
    cobra_fact wrong = {key->unit, key->kind, key->index, COBRA_OUTCOME_MISPREDICTED,
                        score.mispredicted};
    return cobra_facts_add(facts, right, error) && cobra_facts_add(facts, wrong, error);
}

bool cobra_score_watch(cobra_fork_history *history, const cobra_watch_plan *plan,
                       const cobra_hit *hits, size_t count, cobra_facts *facts,
                       cobra_error *error) {
    for (size_t i = 0; i < plan->fork_count; i++) {
        const struct cobra_planned_fork *fork = &plan->forks[i];
        struct cobra_fork_state *state = find_state(history, &fork->key);
        if (!state)
            continue;
        cobra_branch_outcome outcomes[COBRA_MOST_HITS];
        size_t length = 0;
        for (size_t hit = 0; hit < count && length < COBRA_MOST_HITS; hit++)
            if (fork->passes[hits[hit]])
                outcomes[length++] = fork->outcomes[hits[hit]];
        if (!add_score(&fork->key, cobra_branch_predictor_run(&state->predictor, outcomes, length),
                       facts, error))
            return false;
    }
    return true;
}
