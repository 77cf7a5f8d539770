#include "cobra-opt/relink/trial.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/sort.h"

/* A turn doubles from the first length until it holds enough beats of some kind. */
#define FIRST_TURN_NS (8 * COBRA_NS_PER_MS)
#define LONGEST_TURN_NS (512 * COBRA_NS_PER_MS)
enum { ENOUGH_BEATS = 24, FEWEST_BEATS = 2 };

/* A trial ends early once its result is plain: this many errors from zero, or as precise as this.
 */
enum { FEWEST_PAIRS = 7, MOST_PAIRS = 250, MOST_EMPTY_PAIRS = 5, PLAIN_ERRORS = 6 };
#define PRECISE 0.003
#define LONGEST_TRIAL_NS (20 * COBRA_NS_PER_SECOND)

/* After this long, and this many pairs, the caller may see whether the phase still lasts. */
#define SLICE_NS (300 * COBRA_NS_PER_MS)
enum { SLICE_PAIRS = 4 };

/* A smaller gain is not worth a change of code. */
#define LEAST_GAIN 0.01
#define CLEAR_ERRORS 2.0

/* The standard error of a median, over the median deviation, for normal noise and one value. */
#define MEDIAN_ERROR 1.858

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
    uint64_t turn_ns, clock_ns, spent_ns;
    int empty_pairs; /* in a row */
    size_t pair_count;
    double pairs[MOST_PAIRS]; /* the logarithms of old cost over new */
};

static int rising(const void *left, const void *right) {
    return COBRA_COMPARE(*(const double *)left, *(const double *)right);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, rising);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

cobra_trial *cobra_trial_new(cobra_relink_site *site, const cobra_version *version,
                             const cobra_version *rival) {
    cobra_trial *self = xmalloc(sizeof *self);
    *self = (cobra_trial){site, .turn_ns = FIRST_TURN_NS};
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

/* Each kind of beat has a vote. Returns false if none was frequent enough. */
static bool add_pair(cobra_trial *self) {
    const side *old = &self->sides[COBRA_SIDE_BASE], *new = &self->sides[COBRA_SIDE_VERSION];
    uint64_t needed = self->turn_ns < LONGEST_TURN_NS ? ENOUGH_BEATS : FEWEST_BEATS;
    double votes[COBRA_MOST_REGIONS + 1];
    size_t count = 0;
    for (size_t i = 0; i <= self->counter_count && old->time_ns && new->time_ns; i++)
        if (old->beats[i] && new->beats[i] && old->beats[i] + new->beats[i] >= 2 * needed)
            votes[count++] = log((double)old->time_ns / (double)old->beats[i] *
                                 (double)new->beats[i] / (double)new->time_ns);
    if (count)
        self->pairs[self->pair_count++] = median(votes, count);
    return count;
}

cobra_outcome cobra_trial_outcome(cobra_trial *self) {
    size_t count = self->pair_count;
    if (count < FEWEST_PAIRS)
        return (cobra_outcome){0};
    double middle = median(self->pairs, count), deviations[MOST_PAIRS];
    for (size_t i = 0; i < count; i++)
        deviations[i] = fabs(self->pairs[i] - middle);
    double error = MEDIAN_ERROR * median(deviations, count) / sqrt((double)count);
    return (cobra_outcome){true, expm1(middle), exp(middle) * error};
}

static bool is_plain(cobra_outcome outcome) {
    return outcome.is_measured &&
           (outcome.error < PRECISE || fabs(outcome.gain) > PLAIN_ERRORS * outcome.error);
}

bool cobra_trial_is_over(cobra_trial *self) {
    return !self->counter_count || self->empty_pairs == MOST_EMPTY_PAIRS ||
           self->pair_count == MOST_PAIRS || is_plain(cobra_trial_outcome(self)) ||
           (self->pair_count >= FEWEST_PAIRS && self->spent_ns >= LONGEST_TRIAL_NS);
}

static void weigh_pair(cobra_trial *self) {
    self->empty_pairs = add_pair(self) ? 0 : self->empty_pairs + 1;
    if (self->empty_pairs < 2 || self->turn_ns == LONGEST_TURN_NS)
        return;
    self->turn_ns *= 2;
    self->empty_pairs = 0;
}

/* A pair's beats are known one turn after its times. The first pair of all meets cold code. */
bool cobra_trial_advance(cobra_trial *self, cobra_error *error) {
    side *old = &self->sides[COBRA_SIDE_BASE], *new = &self->sides[COBRA_SIDE_VERSION];
    uint64_t start = cobra_relink_now(), old_ns = 0;
    for (int round = self->spent_ns ? 0 : -1;
         !cobra_trial_is_over(self) &&
         (round <= SLICE_PAIRS || cobra_relink_now() - start < SLICE_NS);
         round++) {
        old->time_ns = old_ns;
        if (!take_turn(self, old, &new->time_ns, error) || !take_turn(self, new, &old_ns, error))
            return false;
        if (round > 0)
            weigh_pair(self);
    }
    self->spent_ns += cobra_relink_now() - start;
    return cobra_site_ask(self->site, COBRA_ASK_SETTLE, cobra_site_settled(self->site), error);
}

bool cobra_trial_is_won(cobra_outcome outcome) {
    return outcome.is_measured && outcome.gain > LEAST_GAIN &&
           outcome.gain > CLEAR_ERRORS * outcome.error;
}

bool cobra_trial_is_lost(cobra_outcome outcome) {
    return outcome.gain < -LEAST_GAIN && outcome.gain < -CLEAR_ERRORS * outcome.error;
}
