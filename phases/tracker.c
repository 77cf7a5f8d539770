#include "phases/tracker.h"

#include <math.h>
#include <stddef.h>

#include "support/clock.h"

/* A streak shows a phase once it has this many intervals and this much CPU time. */
typedef struct {
    uint32_t intervals;
    uint64_t cpu_ns;
} evidence;

static const evidence FOR_KNOWN_PHASE = {2, 20 * COBRA_NS_PER_MS};
static const evidence FOR_NEW_PHASE = {3, 50 * COBRA_NS_PER_MS};
static const evidence FOR_PRELUDE = {6, 150 * COBRA_NS_PER_MS};

/* A loop that runs once at start-up and fills an array is no phase, unless it takes this long.
 * A streak of this length also needs no second interval. */
#define LONGEST_TRANSIENT_NS (500 * COBRA_NS_PER_MS)

/* Intervals that stay unlike each other for this long are a phase together. */
#define LONGEST_WAIT_NS (300 * COBRA_NS_PER_MS)
#define LONGEST_FIRST_WAIT_NS (1000 * COBRA_NS_PER_MS)

/* Noise can carry a streak just past the tolerance, which must not make a twin of its phase. */
#define REACH 1.3
/* A thread that ends before it has given evidence joins anything remotely like it. */
#define SHORT_THREAD_REACH 3.0

void cobra_tracker_start(cobra_tracker *tracker, cobra_phase_table *table, cobra_settle *settle,
                         void *owner) {
    *tracker = (cobra_tracker){
        .table = table, .settle = settle, .owner = owner, .current = COBRA_NO_PHASE};
}

static double distance_to(const cobra_tracker *tracker, const cobra_signature *signature,
                          uint32_t phase) {
    const cobra_phase_table *table = tracker->table;
    if (phase == COBRA_NO_PHASE)
        return INFINITY;
    return cobra_signature_distance_by(table->monitor, signature, &table->entries[phase].signature);
}

static void add_to_mean(cobra_interval_mean *mean, const cobra_interval *interval) {
    mean->signature = mean->count ? cobra_signature_blend(&mean->signature, mean->cpu_ns,
                                                          &interval->signature, interval->cpu_ns)
                                  : interval->signature;
    mean->cpu_ns += interval->cpu_ns;
    mean->count++;
    mean->aligned_count += interval->is_aligned;
}

/* The share of an interval's counts that was still in the current phase. */
static double counts_before_border(const cobra_tracker *tracker, const cobra_interval *interval,
                                   uint32_t next) {
    const cobra_table_entry *entries = tracker->table->entries;
    if (isinf(distance_to(tracker, &interval->signature, tracker->current)))
        return 0;
    if (isinf(distance_to(tracker, &interval->signature, next)))
        return 1;
    return cobra_signature_share_of(&interval->signature, &entries[tracker->current].signature,
                                    &entries[next].signature);
}

/* Each side's cost turns that share into time. */
static uint64_t time_before_border(const cobra_tracker *tracker, const cobra_interval *interval,
                                   uint32_t next) {
    double part = counts_before_border(tracker, interval, next);
    if (part > 0 && part < 1) {
        double old_cost = tracker->table->entries[tracker->current].signature.cost_ps;
        double new_cost = tracker->table->entries[next].signature.cost_ps;
        if (old_cost > 0 && new_cost > 0)
            part = part * old_cost / (part * old_cost + (1 - part) * new_cost);
    }
    return (uint64_t)(part * (double)(interval->end_ns - interval->start_ns));
}

/* Takes the interval's part out of the time that is left before the border. */
static void settle(cobra_tracker *tracker, cobra_interval *interval, uint32_t next,
                   uint64_t *before_ns) {
    uint64_t length = interval->end_ns - interval->start_ns;
    uint64_t part = *before_ns < length ? *before_ns : length;
    *before_ns -= part;
    bool is_before =
        part && (part == length || counts_before_border(tracker, interval, next) > 0.5);
    cobra_classification verdict = {tracker->current, next, interval->start_ns + part,
                                    is_before ? tracker->current : next};
    tracker->settle(tracker->owner, interval, verdict);
}

/* Settles all. The held one and the first `mixed` that wait may lie on both sides of the border. */
static void move_to(cobra_tracker *tracker, uint32_t next, uint32_t mixed) {
    uint64_t before_ns = 0;
    if (tracker->held && next != tracker->current)
        before_ns = time_before_border(tracker, tracker->held, next);
    for (uint32_t i = 0; i < mixed; i++)
        before_ns += time_before_border(tracker, tracker->waiting[i], next);
    if (tracker->held)
        settle(tracker, tracker->held, next, &before_ns);
    for (uint32_t i = 0; i < tracker->all.count; i++)
        settle(tracker, tracker->waiting[i], next, &before_ns);
    tracker->current = next;
    tracker->has_had_phase |= next != COBRA_NO_PHASE;
    tracker->held = NULL;
    tracker->all = tracker->streak = (cobra_interval_mean){0};
}

/* Likewise, but holds the last one back. */
static void move_and_hold(cobra_tracker *tracker, uint32_t next, uint32_t mixed) {
    cobra_interval *last = tracker->waiting[--tracker->all.count];
    move_to(tracker, next, mixed < tracker->all.count ? mixed : tracker->all.count);
    tracker->held = last;
}

static uint32_t name(cobra_tracker *tracker, const cobra_interval_mean *mean, double reach) {
    return cobra_phase_table_name(tracker->table, &mean->signature, mean->cpu_ns, reach);
}

/* At start-up, varied work before the first streak is a phase too, if it is long and is not just
 * loops that run once. */
static void settle_prelude(cobra_tracker *tracker) {
    cobra_interval_mean streak = tracker->streak, prelude = {0};
    while (prelude.count < tracker->all.count - streak.count)
        add_to_mean(&prelude, tracker->waiting[prelude.count]);
    if (prelude.cpu_ns < FOR_PRELUDE.cpu_ns || prelude.aligned_count < FOR_PRELUDE.intervals)
        return;
    tracker->all = prelude;
    move_to(tracker, name(tracker, &prelude, REACH), 0);
    for (uint32_t i = 0; i < streak.count; i++)
        tracker->waiting[i] = tracker->waiting[prelude.count + i];
    tracker->all = tracker->streak = streak;
}

/* The streak's first interval may still hold some of what came before. */
static void move_to_streak(cobra_tracker *tracker) {
    if (tracker->current == COBRA_NO_PHASE)
        settle_prelude(tracker);
    uint32_t mixed = tracker->all.count - tracker->streak.count + 1;
    cobra_interval_mean pure = {0};
    for (uint32_t i = mixed; i < tracker->all.count; i++)
        add_to_mean(&pure, tracker->waiting[i]);
    bool is_enough = 2 * pure.cpu_ns >= tracker->streak.cpu_ns;
    move_and_hold(tracker, name(tracker, is_enough ? &pure : &tracker->streak, REACH), mixed);
}

static bool streak_is_known(const cobra_tracker *tracker) {
    return cobra_phase_table_nearest(tracker->table, &tracker->streak.signature).distance <=
           COBRA_SAME_PHASE;
}

static bool streak_shows_phase(const cobra_tracker *tracker) {
    const cobra_interval_mean *streak = &tracker->streak;
    uint32_t intervals = tracker->current == COBRA_NO_PHASE ? streak->aligned_count : streak->count;
    if (streak->cpu_ns >= LONGEST_TRANSIENT_NS ||
        (intervals >= FOR_NEW_PHASE.intervals && streak->cpu_ns >= FOR_NEW_PHASE.cpu_ns))
        return true;
    return streak->count >= FOR_KNOWN_PHASE.intervals && streak->cpu_ns >= FOR_KNOWN_PHASE.cpu_ns &&
           streak_is_known(tracker);
}

static bool has_waited_too_long(const cobra_tracker *tracker) {
    uint64_t limit = tracker->current == COBRA_NO_PHASE ? LONGEST_FIRST_WAIT_NS : LONGEST_WAIT_NS;
    /* The streak does not count: it may be the start of a phase of its own. */
    return tracker->all.cpu_ns - tracker->streak.cpu_ns >= limit ||
           tracker->all.count == COBRA_MOST_WAITING;
}

static void add_waiting(cobra_tracker *tracker, cobra_interval *interval) {
    if (cobra_signature_distance_by(tracker->table->monitor, &interval->signature,
                                    &tracker->streak.signature) > COBRA_SAME_PHASE)
        tracker->streak = (cobra_interval_mean){0};
    tracker->waiting[tracker->all.count] = interval;
    add_to_mean(&tracker->all, interval);
    add_to_mean(&tracker->streak, interval);
}

static bool is_current(const cobra_tracker *tracker, const cobra_signature *signature) {
    return distance_to(tracker, signature, tracker->current) <= COBRA_SAME_PHASE;
}

/* An excursion that came to nothing stays in the phase around it. */
static void stay(cobra_tracker *tracker, const cobra_signature *signature, uint64_t cpu_ns) {
    cobra_phase_table_learn(tracker->table, tracker->current, signature, cpu_ns);
    move_and_hold(tracker, tracker->current, 0);
}

static bool is_named(const cobra_tracker *tracker, uint32_t phase) {
    return phase != COBRA_NO_PHASE && tracker->table->entries[phase].signature.region[0];
}

/* A user's region takes in nothing from outside it. */
static void add_named(cobra_tracker *tracker, cobra_interval *interval) {
    cobra_tracker_pause(tracker);
    if (tracker->all.count)
        move_to(tracker, COBRA_NO_PHASE, 0);
    add_waiting(tracker, interval);
    move_to(tracker, name(tracker, &tracker->all, REACH), 0);
}

void cobra_tracker_add(cobra_tracker *tracker, cobra_interval *interval) {
    if (interval->signature.region[0]) {
        add_named(tracker, interval);
        return;
    }
    if (is_named(tracker, tracker->current))
        tracker->current = COBRA_NO_PHASE;
    add_waiting(tracker, interval);
    if (is_current(tracker, &interval->signature))
        stay(tracker, &interval->signature, interval->cpu_ns);
    else if (tracker->all.count > 1 && is_current(tracker, &tracker->all.signature))
        stay(tracker, &tracker->all.signature, tracker->all.cpu_ns);
    else if (streak_shows_phase(tracker))
        move_to_streak(tracker);
    else if (has_waited_too_long(tracker))
        move_to(tracker, name(tracker, &tracker->all, REACH), 0);
}

/* With no phase to stay in, those that wait are taken for what most of them are. */
static void settle_first(cobra_tracker *tracker) {
    bool is_short = tracker->all.cpu_ns < FOR_NEW_PHASE.cpu_ns;
    bool is_steady = 2 * tracker->streak.cpu_ns >= tracker->all.cpu_ns;
    const cobra_interval_mean *mean = is_steady ? &tracker->streak : &tracker->all;
    move_to(tracker, name(tracker, mean, is_short ? SHORT_THREAD_REACH : REACH), 0);
}

const cobra_interval *cobra_tracker_unsettled(const cobra_tracker *tracker) {
    return tracker->held ? tracker->held : tracker->all.count ? tracker->waiting[0] : NULL;
}

void cobra_tracker_pause(cobra_tracker *tracker) {
    if (tracker->current != COBRA_NO_PHASE || (tracker->held && !tracker->all.count))
        move_to(tracker, tracker->current, 0);
    else if (tracker->all.cpu_ns >= FOR_NEW_PHASE.cpu_ns ||
             (tracker->all.count && streak_is_known(tracker)))
        settle_first(tracker);
}

void cobra_tracker_finish(cobra_tracker *tracker) {
    cobra_tracker_pause(tracker);
    if (tracker->all.count && tracker->has_had_phase)
        move_to(tracker, COBRA_NO_PHASE, 0);
    else if (tracker->all.count)
        settle_first(tracker);
}
