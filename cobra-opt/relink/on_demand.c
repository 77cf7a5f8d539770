#include "cobra-opt/relink/schedule.h"

#include <libiberty/libiberty.h>

#include "cobra-opt/relink/host/journal.h"
#include "cobra-opt/relink/verdicts.h"

/* The counting version is made anew if it lacks regions with this share of the samples. */
#define MOST_OUTSIDE 0.1

enum { MOST_EMPTY_PROBES = 8, MOST_PROBES = 400, MOST_WAITING_PROBES = 8, MOST_TUNINGS = 4 };

static bool has_verdict(cobra_subject *subject) {
    return subject->streak &&
           cobra_subject_version_for(subject, subject->phase)->verdict != COBRA_UNBUILT;
}

/* Gives the phase that all probes found, or else COBRA_ALL_PHASES. */
static bool train(cobra_subject *subject, uint32_t *phase, cobra_error *error) {
    int empty = 0, counted = 0;
    do {
        if (!cobra_subject_probe(subject, error))
            return false;
        empty = subject->streak ? 0 : empty + 1;
        counted += !empty;
        /* A first burst may have met a border. */
        *phase = (int)subject->streak >= counted - 1 ? subject->phase : COBRA_ALL_PHASES;
    } while (!has_verdict(subject) && empty < MOST_EMPTY_PROBES && counted < MOST_PROBES &&
             (counted < 3 || !cobra_subject_is_trained(subject, *phase)));
    return counted || cobra_fail(error, "the hot code of %s was not entered while it was counted",
                                 subject->site.image.path);
}

static bool tell_standing(cobra_subject *subject, const cobra_manifest_version *version) {
    cobra_tell(
        subject->site.session, NULL,
        version->verdict == COBRA_KEPT
            ? "phase %u of %s has version %u already, with a gain of %+.1f%%"
            : "phase %u of %s had version %u, with a gain of %+.1f%%; it was rolled back, and "
              "is not tried again",
        subject->manifest.phases[subject->phase].id, lbasename(subject->site.image.path),
        version->number, 100 * version->gain);
    return true;
}

/* Its phase has ended while it was compiled or measured, but may soon be back. If not, the version
 * may still serve as the general one. */
static bool await_phase(cobra_subject *subject, uint32_t phase, cobra_error *error) {
    cobra_manifest_version *made = cobra_subject_version_for(subject, phase);
    for (int probes = 0; made->verdict == COBRA_UNTRIED && probes < MOST_WAITING_PROBES; probes++)
        if (!cobra_subject_probe(subject, error) ||
            (subject->phase == phase && !cobra_try_version(subject, phase, error)))
            return false;
    if (made->verdict == COBRA_UNTRIED && subject->manifest.general.verdict == COBRA_UNBUILT) {
        subject->manifest.general = *made;
        subject->manifest.general_count++;
        *made = (cobra_manifest_version){0};
        return cobra_try_version(subject, COBRA_ALL_PHASES, error);
    }
    if (made->verdict == COBRA_UNTRIED)
        cobra_tell(subject->site.session, NULL,
                   "its phase has ended, so version %u waits for a later relink", made->number);
    return true;
}

static bool decide(cobra_subject *subject, uint32_t phase, cobra_error *error) {
    const cobra_manifest_phase *now = &subject->manifest.phases[subject->phase];
    if (has_verdict(subject))
        return now->own.verdict == COBRA_UNTRIED ? await_phase(subject, subject->phase, error)
                                                 : tell_standing(subject, &now->own);
    phase = cobra_manifest_has_room(&subject->manifest) ? phase : COBRA_ALL_PHASES;
    if (phase == COBRA_ALL_PHASES && now->is_in_general &&
        subject->manifest.general.verdict != COBRA_UNBUILT)
        return tell_standing(subject, &subject->manifest.general);
    return cobra_optimise_phase(subject, phase, error) && await_phase(subject, phase, error);
}

bool cobra_relink_on_demand(cobra_subject *subject, cobra_error *error) {
    uint32_t phase;
    if (!cobra_subject_recall(subject, error) ||
        ((!subject->profiler.version || cobra_heat_outside(&subject->heat) > MOST_OUTSIDE) &&
         !cobra_subject_widen(subject, error)) ||
        !train(subject, &phase, error))
        return false;
    if (subject->wanted != COBRA_NO_REGION && !has_verdict(subject) &&
        !(cobra_subject_widen(subject, error) && train(subject, &phase, error)))
        return false;
    bool ok = decide(subject, phase, error);
    for (int round = 0; ok && round < MOST_TUNINGS && cobra_can_tune(subject); round++)
        ok = cobra_tune_version(subject, error);
    return ok;
}
