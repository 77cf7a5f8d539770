#include "cobra-opt/relink/schedule.h"

#include "cobra-opt/relink/compile/compiler.h"
#include "cobra-opt/relink/compile/load.h"
#include "cobra-opt/relink/host/journal.h"
#include "cobra-opt/relink/verdicts.h"
#include "support/saturate.h"

#define MS COBRA_NS_PER_MS
#define SECONDS COBRA_NS_PER_SECOND

/* Compilers may take this much CPU time, and a twentieth of the host's besides. */
#define HEAD_START_NS (30 * SECONDS)
enum { HOST_PER_BUDGET = 20 };

/* The share of the samples outside the counting version at which it is made anew. The second holds
 * while no version has been made from it. */
#define MOST_OUTSIDE 0.1
#define MOST_OUTSIDE_AT_FIRST 0.3

/* Between probes while nothing changes; the gap doubles from the first to the second. */
#define CALM_GAP_NS (1 * SECONDS)
#define LONGEST_GAP_NS (4 * SECONDS)

/* An image that has had fewer samples since its last probe is idle. */
enum { BUSY_SAMPLES = 4, FEWEST_STEADY_PROBES = 3 };

/* These gaps grow fourfold each time. */
#define FIRST_REVIEW_NS (15 * SECONDS)
#define LONGEST_REVIEW_GAP_NS (600 * SECONDS)
#define FIRST_RETRY_NS (15 * SECONDS)
#define LONGEST_RETRY_NS (3600 * SECONDS)

static bool may_compile(const cobra_relink_schedule *schedule, const cobra_subject *subject) {
    uint64_t budget =
        HEAD_START_NS + cobra_sampler_time_ns(&subject->site.session->sampler) / HOST_PER_BUDGET;
    return cobra_relink_now() >= schedule->resume_at &&
           cobra_has_room_for_version(&subject->site) &&
           cobra_compilers_time_ns() + subject->manifest.compile_ns <= budget;
}

static bool has_lasted(const cobra_subject *subject) {
    return cobra_relink_now() - subject->streak_start >= subject->manifest.compile_ns / 2;
}

static bool needs_widening(const cobra_subject *subject) {
    double outside = cobra_heat_outside(&subject->heat);
    return (subject->wanted != COBRA_NO_REGION && has_lasted(subject)) ||
           ((!subject->profiler.version ||
             outside > (subject->manifest.version_count ? MOST_OUTSIDE : MOST_OUTSIDE_AT_FIRST)) &&
            cobra_heat_is_ripe(&subject->heat));
}

static bool lacks_version(cobra_subject *subject) {
    return subject->streak &&
           cobra_subject_version_for(subject, subject->phase)->verdict == COBRA_UNBUILT &&
           cobra_manifest_has_room(&subject->manifest);
}

/* Small code is counted without a break. Large code is counted thinly, over more of what it does,
 * and more thinly still once it has a general version. */
static uint64_t training_gap(const cobra_manifest *manifest) {
    enum { COMPILE_PER_GAP = 32, COMPILE_PER_LATER_GAP = 4 };
    return manifest->compile_ns /
           (manifest->general_count ? COMPILE_PER_LATER_GAP : COMPILE_PER_GAP);
}

static void plan_next_probe(cobra_relink_schedule *schedule, cobra_subject *subject,
                            bool has_switched) {
    bool is_training = lacks_version(subject) && may_compile(schedule, subject) &&
                       (!subject->manifest.general_count || subject->streak > 1);
    uint64_t least = lacks_version(subject) ? training_gap(&subject->manifest) : CALM_GAP_NS;
    schedule->probe_gap = is_training ? least
                                      : cobra_clamp(has_switched ? 0 : 2 * schedule->probe_gap,
                                                    least, LONGEST_GAP_NS);
    schedule->last_probe = cobra_relink_now();
    schedule->samples_at_probe = subject->heat.total;
}

static bool is_steady(const cobra_subject *subject) {
    return subject->streak >= FEWEST_STEADY_PROBES && has_lasted(subject) &&
           subject->wanted == COBRA_NO_REGION && cobra_subject_is_trained(subject, subject->phase);
}

/* It is for phases that keep ending too soon. Each further one has to wait twice as long. */
static bool wants_general(const cobra_relink_schedule *schedule, const cobra_subject *subject) {
    enum { FEWEST_PHASES = 4, MOST_DOUBLINGS = 16 };
    uint64_t patience = SECONDS + subject->manifest.compile_ns;
    return (schedule->unserved_phases >= FEWEST_PHASES ||
            !cobra_manifest_has_room(&subject->manifest)) &&
           schedule->unserved >=
               patience << cobra_clamp(subject->manifest.general_count, 0, MOST_DOUBLINGS) &&
           cobra_subject_is_trained(subject, COBRA_ALL_PHASES);
}

static bool review_if_due(cobra_relink_schedule *schedule, cobra_subject *subject,
                          cobra_error *error) {
    if (!cobra_subject_serving(subject) || cobra_relink_now() < schedule->next_review)
        return true;
    bool is_first = !schedule->review_gap;
    schedule->review_gap =
        cobra_clamp(4 * schedule->review_gap, FIRST_REVIEW_NS, LONGEST_REVIEW_GAP_NS);
    schedule->next_review = cobra_relink_now() + schedule->review_gap;
    return is_first || cobra_review_version(subject, error);
}

static bool act_on_phase(cobra_relink_schedule *schedule, cobra_subject *subject,
                         cobra_error *error) {
    uint32_t phase = subject->phase;
    if (cobra_subject_version_for(subject, phase)->verdict == COBRA_UNTRIED)
        return cobra_try_version(subject, phase, error);
    if (lacks_version(subject) && is_steady(subject) && may_compile(schedule, subject)) {
        uint64_t spent = cobra_relink_now() - subject->streak_start;
        schedule->unserved -= cobra_clamp(spent, 0, schedule->unserved);
        schedule->unserved_phases = 0;
        return cobra_optimise_phase(subject, phase, error);
    }
    if (cobra_can_tune(subject) && may_compile(schedule, subject))
        return cobra_tune_version(subject, error);
    if (wants_general(schedule, subject) && may_compile(schedule, subject)) {
        schedule->unserved = schedule->unserved_phases = 0;
        return cobra_optimise_phase(subject, COBRA_ALL_PHASES, error);
    }
    return review_if_due(schedule, subject, error);
}

static bool probe_and_act(cobra_relink_schedule *schedule, cobra_subject *subject,
                          cobra_error *error) {
    const cobra_version *before = cobra_site_settled(&subject->site);
    bool was_alarmed = cobra_heat_has_moved(&subject->heat);
    uint64_t start = cobra_relink_now();
    bool ok = cobra_subject_probe(subject, error);
    if (ok && subject->streak) {
        const cobra_manifest_phase *phase = &subject->manifest.phases[subject->phase];
        if (phase->own.verdict == COBRA_UNBUILT && !phase->is_in_general) {
            schedule->unserved_phases += subject->streak == 1;
            schedule->unserved +=
                cobra_relink_now() - start + (was_alarmed ? 0 : schedule->probe_gap);
        }
        ok = act_on_phase(schedule, subject, error);
    }
    bool has_switched = cobra_site_settled(&subject->site) != before;
    if (was_alarmed)
        schedule->alarm_gap =
            has_switched ? 0 : cobra_clamp(2 * schedule->alarm_gap, 50 * MS, LONGEST_GAP_NS);
    plan_next_probe(schedule, subject, has_switched);
    /* The samples of the probe and of any trial are not the usual ones. */
    ok = ok && cobra_relink_pause(subject->site.session, 0, error);
    cobra_heat_forget_spots(&subject->heat);
    return ok;
}

static bool is_probe_due(const cobra_relink_schedule *schedule, const cobra_subject *subject) {
    uint64_t gap = cobra_heat_has_moved(&subject->heat) && schedule->alarm_gap < schedule->probe_gap
                       ? schedule->alarm_gap
                       : schedule->probe_gap;
    return subject->profiler.version && cobra_relink_now() - schedule->last_probe >= gap &&
           subject->heat.total - schedule->samples_at_probe >= BUSY_SAMPLES;
}

static bool take_step(cobra_relink_schedule *schedule, cobra_subject *subject, cobra_error *error) {
    if (subject->heat.total < BUSY_SAMPLES)
        return true;
    if (subject->site.session->cache[0] && cobra_relink_now() >= schedule->resume_at &&
        !cobra_subject_recall(subject, error))
        return false;
    if (needs_widening(subject) && may_compile(schedule, subject)) {
        schedule->probe_gap = 0;
        return cobra_subject_recall(subject, error) &&
               (!needs_widening(subject) || cobra_subject_widen(subject, error));
    }
    return !is_probe_due(schedule, subject) || probe_and_act(schedule, subject, error);
}

bool cobra_follow_schedule(cobra_relink_schedule *schedule, cobra_subject *subject) {
    cobra_error error;
    if (!take_step(schedule, subject, &error)) {
        cobra_tell_error(subject->site.session, &error);
        cobra_site_ask(&subject->site, COBRA_ASK_SETTLE, cobra_site_settled(&subject->site),
                       &error);
        schedule->failure_gap =
            cobra_clamp(4 * schedule->failure_gap, FIRST_RETRY_NS, LONGEST_RETRY_NS);
        schedule->resume_at = cobra_relink_now() + schedule->failure_gap;
        schedule->probe_gap = LONGEST_GAP_NS;
    }
    return cobra_relink_now() >= schedule->resume_at && subject->heat.total &&
           (cobra_heat_outside(&subject->heat) > MOST_OUTSIDE_AT_FIRST ||
            !subject->profiler.version || subject->heat.spot_samples < COBRA_USUAL_SPOT_SAMPLES);
}
