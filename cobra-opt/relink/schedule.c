#include "cobra-opt/relink/schedule.h"

#include "cobra-opt/relink/compile/build.h"
#include "cobra-opt/relink/compile/load.h"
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

/* Between bursts while nothing changes; the gap doubles from the first to the second. */
#define STEADY_GAP_NS (1 * SECONDS)
#define LONGEST_GAP_NS (4 * SECONDS)

/* An image that has had fewer samples since its last burst is idle. */
enum { BUSY_SAMPLES = 4, FEWEST_STEADY_BURSTS = 3 };

/* These gaps grow fourfold each time. */
#define FIRST_REVIEW_NS (15 * SECONDS)
#define LONGEST_REVIEW_GAP_NS (600 * SECONDS)
#define FIRST_RETRY_NS (15 * SECONDS)
#define LONGEST_RETRY_NS (3600 * SECONDS)

static bool may_compile(const cobra_relink_schedule *schedule, const cobra_relinker *relinker) {
    uint64_t budget =
        HEAD_START_NS + cobra_sampler_time_ns(&relinker->loaded.session->sampler) / HOST_PER_BUDGET;
    return cobra_relink_now() >= schedule->resume_at &&
           cobra_has_room_for_version(&relinker->loaded) &&
           cobra_compilers_time_ns() + relinker->manifest.compile_ns <= budget;
}

static bool has_lasted(const cobra_relinker *relinker) {
    return cobra_relink_now() - relinker->streak_start >= relinker->manifest.compile_ns / 2;
}

static bool needs_counting_version(const cobra_relinker *relinker) {
    double outside = cobra_hotness_outside(&relinker->hotness);
    return (relinker->wanted != COBRA_NO_REGION && has_lasted(relinker)) ||
           ((!relinker->profiler.version ||
             outside > (relinker->manifest.version_count ? MOST_OUTSIDE : MOST_OUTSIDE_AT_FIRST)) &&
            cobra_hotness_has_enough_samples(&relinker->hotness));
}

static bool lacks_version(cobra_relinker *relinker) {
    return relinker->streak &&
           cobra_relinker_version_for(relinker, relinker->phase)->verdict == COBRA_UNBUILT &&
           cobra_manifest_has_room(&relinker->manifest);
}

/* Small code is counted without a break. Large code is counted thinly, over more of what it does,
 * and more thinly still once it has a general version. */
static uint64_t training_gap(const cobra_manifest *manifest) {
    enum { COMPILE_PER_GAP = 32, COMPILE_PER_LATER_GAP = 4 };
    return manifest->compile_ns /
           (manifest->general_count ? COMPILE_PER_LATER_GAP : COMPILE_PER_GAP);
}

static void plan_next_burst(cobra_relink_schedule *schedule, cobra_relinker *relinker,
                            bool has_switched) {
    bool is_training = lacks_version(relinker) && may_compile(schedule, relinker) &&
                       (!relinker->manifest.general_count || relinker->streak > 1);
    uint64_t least = lacks_version(relinker) ? training_gap(&relinker->manifest) : STEADY_GAP_NS;
    schedule->burst_gap = is_training ? least
                                      : cobra_clamp(has_switched ? 0 : 2 * schedule->burst_gap,
                                                    least, LONGEST_GAP_NS);
    schedule->last_burst = cobra_relink_now();
    schedule->samples_at_burst = relinker->hotness.total;
}

static bool is_steady(const cobra_relinker *relinker) {
    return relinker->streak >= FEWEST_STEADY_BURSTS && has_lasted(relinker) &&
           relinker->wanted == COBRA_NO_REGION &&
           cobra_relinker_is_trained(relinker, relinker->phase);
}

/* It is for phases that keep ending too soon. Each further one has to wait twice as long. */
static bool wants_general(const cobra_relink_schedule *schedule, const cobra_relinker *relinker) {
    enum { FEWEST_PHASES = 4, MOST_DOUBLINGS = 16 };
    uint64_t patience = SECONDS + relinker->manifest.compile_ns;
    return (schedule->unserved_phases >= FEWEST_PHASES ||
            !cobra_manifest_has_room(&relinker->manifest)) &&
           schedule->unserved >=
               patience << cobra_clamp(relinker->manifest.general_count, 0, MOST_DOUBLINGS) &&
           cobra_relinker_is_trained(relinker, COBRA_ALL_PHASES);
}

static bool review_if_due(cobra_relink_schedule *schedule, cobra_relinker *relinker,
                          cobra_error *error) {
    if (!cobra_relinker_serving(relinker) || cobra_relink_now() < schedule->next_review)
        return true;
    bool is_first = !schedule->review_gap;
    schedule->review_gap =
        cobra_clamp(4 * schedule->review_gap, FIRST_REVIEW_NS, LONGEST_REVIEW_GAP_NS);
    schedule->next_review = cobra_relink_now() + schedule->review_gap;
    return is_first || cobra_review_version(relinker, error);
}

static bool act_on_phase(cobra_relink_schedule *schedule, cobra_relinker *relinker,
                         cobra_error *error) {
    uint32_t phase = relinker->phase;
    if (cobra_relinker_version_for(relinker, phase)->verdict == COBRA_UNTRIED)
        return cobra_try_version(relinker, phase, error);
    if (lacks_version(relinker) && is_steady(relinker) && may_compile(schedule, relinker)) {
        uint64_t spent = cobra_relink_now() - relinker->streak_start;
        schedule->unserved -= cobra_clamp(spent, 0, schedule->unserved);
        schedule->unserved_phases = 0;
        return cobra_optimise_phase(relinker, phase, error);
    }
    if (cobra_can_tune(relinker) && may_compile(schedule, relinker))
        return cobra_tune_version(relinker, error);
    if (wants_general(schedule, relinker) && may_compile(schedule, relinker)) {
        schedule->unserved = schedule->unserved_phases = 0;
        return cobra_optimise_phase(relinker, COBRA_ALL_PHASES, error);
    }
    return review_if_due(schedule, relinker, error);
}

static bool profile_and_act(cobra_relink_schedule *schedule, cobra_relinker *relinker,
                            cobra_error *error) {
    const cobra_version *before = cobra_loaded_settled(&relinker->loaded);
    bool was_alarmed = cobra_hotness_has_moved(&relinker->hotness);
    uint64_t start = cobra_relink_now();
    bool ok = cobra_relinker_take_burst(relinker, error);
    if (ok && relinker->streak) {
        const cobra_manifest_phase *phase = &relinker->manifest.phases[relinker->phase];
        if (phase->own.verdict == COBRA_UNBUILT && !phase->is_in_general) {
            schedule->unserved_phases += relinker->streak == 1;
            schedule->unserved +=
                cobra_relink_now() - start + (was_alarmed ? 0 : schedule->burst_gap);
        }
        ok = act_on_phase(schedule, relinker, error);
    }
    bool has_switched = cobra_loaded_settled(&relinker->loaded) != before;
    if (was_alarmed)
        schedule->alarm_gap =
            has_switched ? 0 : cobra_clamp(2 * schedule->alarm_gap, 50 * MS, LONGEST_GAP_NS);
    plan_next_burst(schedule, relinker, has_switched);
    /* The samples of the burst and of any trial are not the usual ones. */
    ok = ok && cobra_relink_pause(relinker->loaded.session, 0, error);
    cobra_hotness_forget_buckets(&relinker->hotness);
    return ok;
}

static bool is_burst_due(const cobra_relink_schedule *schedule, const cobra_relinker *relinker) {
    uint64_t gap =
        cobra_hotness_has_moved(&relinker->hotness) && schedule->alarm_gap < schedule->burst_gap
            ? schedule->alarm_gap
            : schedule->burst_gap;
    return relinker->profiler.version && cobra_relink_now() - schedule->last_burst >= gap &&
           relinker->hotness.total - schedule->samples_at_burst >= BUSY_SAMPLES;
}

static bool take_step(cobra_relink_schedule *schedule, cobra_relinker *relinker,
                      cobra_error *error) {
    if (relinker->hotness.total < BUSY_SAMPLES)
        return true;
    if (relinker->loaded.session->cache[0] && cobra_relink_now() >= schedule->resume_at &&
        !cobra_relinker_load_cache(relinker, error))
        return false;
    if (needs_counting_version(relinker) && may_compile(schedule, relinker)) {
        schedule->burst_gap = 0;
        return cobra_relinker_load_cache(relinker, error) &&
               (!needs_counting_version(relinker) ||
                cobra_relinker_build_counting(relinker, error));
    }
    return !is_burst_due(schedule, relinker) || profile_and_act(schedule, relinker, error);
}

bool cobra_follow_schedule(cobra_relink_schedule *schedule, cobra_relinker *relinker) {
    cobra_error error;
    if (!take_step(schedule, relinker, &error)) {
        cobra_relink_log_error(relinker->loaded.session, &error);
        cobra_loaded_ask(&relinker->loaded, COBRA_ASK_SETTLE,
                         cobra_loaded_settled(&relinker->loaded), &error);
        schedule->failure_gap =
            cobra_clamp(4 * schedule->failure_gap, FIRST_RETRY_NS, LONGEST_RETRY_NS);
        schedule->resume_at = cobra_relink_now() + schedule->failure_gap;
        schedule->burst_gap = LONGEST_GAP_NS;
    }
    return cobra_relink_now() >= schedule->resume_at && relinker->hotness.total &&
           (cobra_hotness_outside(&relinker->hotness) > MOST_OUTSIDE_AT_FIRST ||
            !relinker->profiler.version ||
            relinker->hotness.bucket_samples < COBRA_USUAL_BUCKET_SAMPLES);
}
