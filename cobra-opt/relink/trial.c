#include "cobra-opt/relink/trial.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/saturate.h"

/* Turns are as short as they can be while they hold enough beats of some kind, since only then do
 * neighbours meet the same work. */
#define SHORTEST_TURN_NS (3 * COBRA_NS_PER_MS)
#define LONGEST_TURN_NS (512 * COBRA_NS_PER_MS)
enum { AIMED_BEATS = 32, MOST_TURN_GROWTH = 4 };

/* A trial ends early once its result is plain: this many errors from zero, or this precise. */
enum { PLAIN_ERRORS = 6 };
#define PRECISE 0.003
#define LONGEST_TRIAL_NS (12 * COBRA_NS_PER_SECOND)
#define LONGEST_WAIT_NS (15 * COBRA_NS_PER_SECOND) /* for any result */

/* After this long, and this many pairs, the caller may see whether the phase still lasts. */
#define SLICE_NS (300 * COBRA_NS_PER_MS)
enum { SLICE_PAIRS = 4 };

/* A smaller gain is not worth a change of code. */
#define LEAST_GAIN 0.01
#define CLEAR_ERRORS 1.5

typedef struct {
    const cobra_version *version;
    cobra_request_kind kind;
    uint64_t counters[COBRA_MOST_REGIONS], last[COBRA_MOST_REGIONS];
    uint64_t beats[COBRA_MOST_REGIONS + 1], time_ns; /* of its last turn */
} side;

struct cobra_trial {
    cobra_relink_site *site;
    side sides[COBRA_SIDES];
    size_t counter_count;
    bool is_laps[COBRA_MOST_REGIONS];
    uint64_t turn_ns, clock_ns, spent_ns, least_ns;
    uint64_t all_beats[COBRA_MOST_REGIONS + 1], all_turns_ns;
    cobra_score scores[COBRA_MOST_REGIONS + 1];
};

cobra_trial *cobra_trial_new(cobra_relink_site *site, const cobra_version *version,
                             const cobra_version *rival, uint64_t least_ns) {
    cobra_trial *self = xmalloc(sizeof *self);
    *self = (cobra_trial){site, .turn_ns = SHORTEST_TURN_NS, .least_ns = least_ns};
    side *old = &self->sides[COBRA_SIDE_BASE], *new = &self->sides[COBRA_SIDE_VERSION];
    *new = (side){version, .kind = COBRA_ASK_METER_VERSION};
    *old = rival ? (side){rival, .kind = COBRA_ASK_METER_VERSION}
                 : (side){version, .kind = COBRA_ASK_METER_BASE};
    for (uint32_t i = 0; i < version->selection.count; i++) {
        uint64_t own = version->entries[i].beats[COBRA_SIDE_VERSION];
        uint64_t other =
            old->version->entries[i].beats[rival ? COBRA_SIDE_VERSION : COBRA_SIDE_BASE];
        if (own && other) {
            self->is_laps[self->counter_count] = !version->entries[i].meters[COBRA_SIDE_VERSION];
            new->counters[self->counter_count] = own;
            old->counters[self->counter_count++] = other;
        }
    }
    return self;
}

/* A loop tells its laps only as it leaves its code, so a side is read just before its next turn. */
static bool read_beats(cobra_trial *self, side *next, cobra_error *error) {
    uint64_t now[COBRA_MOST_REGIONS];
    memcpy(now, next->counters, sizeof now);
    if (!cobra_site_copy(self->site, COBRA_ASK_GATHER, 0, now, self->counter_count * sizeof *now,
                         error))
        return false;
    memset(next->beats, 0, sizeof next->beats);
    /* The loops of a function hand their laps on to each other, so all laps are one kind. */
    for (size_t i = 0; i < self->counter_count; i++) {
        next->beats[self->is_laps[i] ? self->counter_count : i] += now[i] - next->last[i];
        next->last[i] = now[i];
    }
    return true;
}

/* Returns the time of the turn that this one ends, in `ended_ns`. */
static bool take_turn(cobra_trial *self, side *next, uint64_t *ended_ns, cobra_error *error) {
    if (!read_beats(self, next, error) ||
        !cobra_site_ask(self->site, next->kind, next->version, error))
        return false;
    uint64_t now = cobra_sampler_time_ns(&self->site->session->sampler);
    *ended_ns = now - self->clock_ns;
    self->clock_ns = now;
    return cobra_relink_pause(self->site->session, self->turn_ns, error);
}

/* A loop that began or ended within a turn tells nothing of its laps. */
static void add_pair(cobra_trial *self) {
    const side *old = &self->sides[COBRA_SIDE_BASE], *new = &self->sides[COBRA_SIDE_VERSION];
    for (size_t i = 0; i <= self->counter_count; i++)
        if (i < self->counter_count || (old->beats[i] && new->beats[i]))
            cobra_score_pair(&self->scores[i], (cobra_turn){old->beats[i], old->time_ns},
                             (cobra_turn){new->beats[i], new->time_ns});
}

cobra_trial_result cobra_trial_outcome(const cobra_trial *self) {
    return cobra_weigh_scores(self->scores, self->counter_count + 1);
}

static bool is_plain(cobra_trial_result outcome) {
    return outcome.is_measured &&
           (outcome.error < PRECISE || fabs(outcome.gain) > PLAIN_ERRORS * outcome.error);
}

bool cobra_trial_is_over(const cobra_trial *self) {
    cobra_trial_result outcome = cobra_trial_outcome(self);
    return !self->counter_count || (self->spent_ns >= self->least_ns && is_plain(outcome)) ||
           self->spent_ns >= (outcome.is_measured ? LONGEST_TRIAL_NS : LONGEST_WAIT_NS);
}

/* By the commonest kind of beat so far. */
static void fit_turns(cobra_trial *self) {
    uint64_t most = 0;
    self->all_turns_ns += 2 * self->turn_ns;
    for (size_t i = 0; i <= self->counter_count; i++) {
        self->all_beats[i] +=
            self->sides[COBRA_SIDE_BASE].beats[i] + self->sides[COBRA_SIDE_VERSION].beats[i];
        most = self->all_beats[i] > most ? self->all_beats[i] : most;
    }
    self->turn_ns = cobra_clamp(AIMED_BEATS * self->all_turns_ns / (most + 1), SHORTEST_TURN_NS,
                                cobra_clamp(MOST_TURN_GROWTH * self->turn_ns, 0, LONGEST_TURN_NS));
}

/* A pair's beats are known one turn after its times. The first pair of all meets cold code. */
bool cobra_trial_advance(cobra_trial *self, cobra_error *error) {
    side *old = &self->sides[COBRA_SIDE_BASE], *new = &self->sides[COBRA_SIDE_VERSION];
    uint64_t start = cobra_relink_now(), earlier_ns = self->spent_ns, old_ns = 0;
    for (int round = earlier_ns ? 0 : -1;
         !cobra_trial_is_over(self) &&
         (round <= SLICE_PAIRS || self->spent_ns - earlier_ns < SLICE_NS);
         round++) {
        old->time_ns = old_ns;
        if (!take_turn(self, old, &new->time_ns, error) || !take_turn(self, new, &old_ns, error))
            return false;
        self->spent_ns = earlier_ns + cobra_relink_now() - start;
        if (round <= 0)
            continue;
        add_pair(self);
        fit_turns(self);
    }
    return cobra_site_ask(self->site, COBRA_ASK_SETTLE, cobra_site_settled(self->site), error);
}

bool cobra_trial_is_won(cobra_trial_result outcome) {
    return outcome.is_measured && outcome.gain > LEAST_GAIN &&
           outcome.gain > CLEAR_ERRORS * outcome.error;
}

bool cobra_trial_is_lost(cobra_trial_result outcome) {
    return outcome.gain < -LEAST_GAIN && outcome.gain < -CLEAR_ERRORS * outcome.error;
}
