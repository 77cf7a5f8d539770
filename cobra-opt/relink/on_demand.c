#include "cobra-opt/relink/schedule.h"

#include <libiberty/libiberty.h>

#include "cobra-opt/relink/host/session.h"
#include "cobra-opt/relink/verdicts.h"

/* The counting version is made anew if it lacks regions with this share of the samples. */
#define MOST_OUTSIDE 0.1

enum { MOST_EMPTY_BURSTS = 8, MOST_BURSTS = 400, MOST_WAITING_BURSTS = 8, MOST_TUNINGS = 4 };

static bool has_verdict(cobra_relinker *relinker) {
    return relinker->streak &&
           cobra_relinker_version_for(relinker, relinker->phase)->verdict != COBRA_UNBUILT;
}

/* Gives the phase that all bursts found, or else COBRA_ALL_PHASES. */
static bool train(cobra_relinker *relinker, uint32_t *phase, cobra_error *error) {
    int empty = 0, counted = 0;
    do {
        if (!cobra_relinker_take_burst(relinker, error))
            return false;
        empty = relinker->streak ? 0 : empty + 1;
        counted += !empty;
        /* A first burst may have met a change of phase. */
        *phase = (int)relinker->streak >= counted - 1 ? relinker->phase : COBRA_ALL_PHASES;
    } while (!has_verdict(relinker) && empty < MOST_EMPTY_BURSTS && counted < MOST_BURSTS &&
             (counted < 3 || !cobra_relinker_is_trained(relinker, *phase)));
    return counted || cobra_fail(error,
                                 "the hot functions of %s were not called while they were being "
                                 "profiled; try again while the program is busy",
                                 relinker->loaded.image.path);
}

static bool log_earlier_verdict(cobra_relinker *relinker, const cobra_manifest_version *version) {
    cobra_relink_log(relinker->loaded.session, NULL,
                     version->verdict == COBRA_KEPT
                         ? "phase %u of %s already uses version %u, whose gain in speed is %+.1f%%"
                         : "phase %u of %s had version %u, whose gain in speed was only %+.1f%%; "
                           "it was rolled back, and is not tried again",
                     relinker->manifest.phases[relinker->phase].id,
                     lbasename(relinker->loaded.image.path), version->number, 100 * version->gain);
    return true;
}

/* Its phase has ended while it was compiled or measured, but may soon be back. If not, the version
 * may still serve as the general one. */
static bool await_phase(cobra_relinker *relinker, uint32_t phase, cobra_error *error) {
    cobra_manifest_version *made = cobra_relinker_version_for(relinker, phase);
    for (int bursts = 0; made->verdict == COBRA_UNTRIED && bursts < MOST_WAITING_BURSTS; bursts++)
        if (!cobra_relinker_take_burst(relinker, error) ||
            (relinker->phase == phase && !cobra_try_version(relinker, phase, error)))
            return false;
    if (made->verdict == COBRA_UNTRIED && relinker->manifest.general.verdict == COBRA_UNBUILT) {
        relinker->manifest.general = *made;
        relinker->manifest.general_count++;
        *made = (cobra_manifest_version){0};
        return cobra_try_version(relinker, COBRA_ALL_PHASES, error);
    }
    if (made->verdict == COBRA_UNTRIED)
        cobra_relink_log(relinker->loaded.session, NULL,
                         "version %u was not measured, since the program left the phase that it "
                         "was built for; run 'cobra-opt relink' again when that phase is back",
                         made->number);
    return true;
}

static bool decide(cobra_relinker *relinker, uint32_t phase, cobra_error *error) {
    const cobra_manifest_phase *now = &relinker->manifest.phases[relinker->phase];
    if (has_verdict(relinker))
        return now->own.verdict == COBRA_UNTRIED ? await_phase(relinker, relinker->phase, error)
                                                 : log_earlier_verdict(relinker, &now->own);
    phase = cobra_manifest_has_room(&relinker->manifest) ? phase : COBRA_ALL_PHASES;
    if (phase == COBRA_ALL_PHASES && now->is_in_general &&
        relinker->manifest.general.verdict != COBRA_UNBUILT)
        return log_earlier_verdict(relinker, &relinker->manifest.general);
    return cobra_optimise_phase(relinker, phase, error) && await_phase(relinker, phase, error);
}

bool cobra_relink_on_demand(cobra_relinker *relinker, cobra_error *error) {
    uint32_t phase;
    if (!cobra_relinker_load_cache(relinker, error) ||
        ((!relinker->profiler.version ||
          cobra_hotness_outside(&relinker->hotness) > MOST_OUTSIDE) &&
         !cobra_relinker_build_counting(relinker, error)) ||
        !train(relinker, &phase, error))
        return false;
    if (relinker->wanted != COBRA_NO_REGION && !has_verdict(relinker) &&
        !(cobra_relinker_build_counting(relinker, error) && train(relinker, &phase, error)))
        return false;
    bool ok = decide(relinker, phase, error);
    for (int round = 0; ok && round < MOST_TUNINGS && cobra_can_tune(relinker); round++)
        ok = cobra_tune_version(relinker, error);
    return ok;
}
