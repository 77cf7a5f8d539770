#include "cobra-opt/relink/schedule.h"

#include <libiberty/libiberty.h>

/* The counting version is made anew if it lacks regions with this share of the samples. */
#define MOST_OUTSIDE 0.1

enum { MOST_EMPTY_BURSTS = 8, MOST_BURSTS = 400, MOST_WAITING_BURSTS = 8, MOST_TUNINGS = 4 };

static bool has_verdict(cobra_relinker *self) {
    return self->streak && cobra_relinker_version_for(self, self->phase)->verdict != COBRA_UNBUILT;
}

/* Gives the phase that all bursts found, or else COBRA_ALL_PHASES. */
static bool train(cobra_relinker *self, uint32_t *phase, cobra_error *error) {
    int empty = 0, counted = 0;
    do {
        if (!cobra_relinker_take_burst(self, error))
            return false;
        empty = self->streak ? 0 : empty + 1;
        counted += !empty;
        /* A first burst may have met a change of phase. */
        *phase = (int)self->streak >= counted - 1 ? self->phase : COBRA_ALL_PHASES;
    } while (!has_verdict(self) && empty < MOST_EMPTY_BURSTS && counted < MOST_BURSTS &&
             (counted < 3 || !cobra_relinker_is_trained(self, *phase)));
    return counted || cobra_fail(error,
                                 "the hot functions of %s were not called while they were being "
                                 "profiled; try again while the program is busy",
                                 self->loaded.image.path);
}

static bool log_earlier_verdict(cobra_relinker *self, const cobra_manifest_version *version) {
    cobra_relink_log(self->loaded.session, NULL,
                     version->verdict == COBRA_KEPT
                         ? "phase %u of %s already uses version %u, whose gain in speed is %+.1f%%"
                         : "phase %u of %s had version %u, whose gain in speed was only %+.1f%%; "
                           "it was rolled back, and is not tried again",
                     self->manifest.phases[self->phase].id, lbasename(self->loaded.image.path),
                     version->number, 100 * version->gain);
    return true;
}

/* Its phase has ended while it was compiled or measured, but may soon be back. If not, the version
 * may still serve as the general one. */
static bool await_phase(cobra_relinker *self, uint32_t phase, cobra_error *error) {
    cobra_manifest_version *made = cobra_relinker_version_for(self, phase);
    for (int bursts = 0; made->verdict == COBRA_UNTRIED && bursts < MOST_WAITING_BURSTS; bursts++)
        if (!cobra_relinker_take_burst(self, error) ||
            (self->phase == phase && !cobra_try_version(self, phase, error)))
            return false;
    if (made->verdict == COBRA_UNTRIED && self->manifest.general.verdict == COBRA_UNBUILT) {
        self->manifest.general = *made;
        self->manifest.general_count++;
        *made = (cobra_manifest_version){0};
        return cobra_try_version(self, COBRA_ALL_PHASES, error);
    }
    if (made->verdict == COBRA_UNTRIED)
        cobra_relink_log(self->loaded.session, NULL,
                         "version %u was not measured, since the program left the phase that it "
                         "was built for; run 'cobra-opt relink' again when that phase is back",
                         made->number);
    return true;
}

static bool decide(cobra_relinker *self, uint32_t phase, cobra_error *error) {
    const cobra_manifest_phase *now = &self->manifest.phases[self->phase];
    if (has_verdict(self))
        return now->own.verdict == COBRA_UNTRIED ? await_phase(self, self->phase, error)
                                                 : log_earlier_verdict(self, &now->own);
    phase = cobra_manifest_has_room(&self->manifest) ? phase : COBRA_ALL_PHASES;
    if (phase == COBRA_ALL_PHASES && now->is_in_general &&
        self->manifest.general.verdict != COBRA_UNBUILT)
        return log_earlier_verdict(self, &self->manifest.general);
    return cobra_optimise_phase(self, phase, error) && await_phase(self, phase, error);
}

bool cobra_relink_on_demand(cobra_relinker *self, cobra_error *error) {
    uint32_t phase;
    if (!cobra_relinker_load_cache(self, error) ||
        ((!self->profiler.version || cobra_hotness_outside(&self->hotness) > MOST_OUTSIDE) &&
         !cobra_relinker_build_counting(self, error)) ||
        !train(self, &phase, error))
        return false;
    if (self->wanted != COBRA_NO_REGION && !has_verdict(self) &&
        !(cobra_relinker_build_counting(self, error) && train(self, &phase, error)))
        return false;
    bool ok = decide(self, phase, error);
    for (int round = 0; ok && round < MOST_TUNINGS && cobra_can_tune(self); round++)
        ok = cobra_tune_version(self, error);
    return ok;
}
