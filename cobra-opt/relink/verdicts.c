#include "cobra-opt/relink/verdicts.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/relink/compile/build.h"
#include "cobra-opt/relink/compile/compiler.h"
#include "cobra-opt/relink/compile/load.h"
#include "cobra-opt/relink/host/folders.h"
#include "cobra-opt/relink/host/journal.h"
#include "cobra-opt/relink/profiler.h"
#include "cobra-opt/relink/trial.h"
#include "cobra-opt/report/output/json.h"
#include "cobra-opt/report/output/print.h"

#define PROFILE_FILE "live.cobra"

/* A general version has to meet several phases. */
#define LEAST_TRIAL_NS (100 * COBRA_NS_PER_MS)
#define LEAST_GENERAL_TRIAL_NS (2 * COBRA_NS_PER_SECOND)

enum { NAMED_REGIONS = 6 };

static const char *const DISTANCES[] = {"far", "near"};

static json_object *event_about(const cobra_subject *subject, const char *kind, uint32_t phase,
                                const cobra_manifest_version *version) {
    json_object *event = cobra_event_new(subject->site.session, kind);
    cobra_json_count(event, "version", version->number);
    if (phase != COBRA_ALL_PHASES)
        cobra_json_count(event, "phase", subject->manifest.phases[phase].id);
    return event;
}

/* The caller frees the text. */
static char *name_regions(const cobra_relink_image *image, const cobra_region_set *selection) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return xstrdup("");
    for (uint32_t i = 0; i < selection->count && i < NAMED_REGIONS; i++) {
        fputs(i ? ", " : "", out);
        cobra_print_name(out, image->regions.items[selection->regions[i]].name);
    }
    if (selection->count > NAMED_REGIONS)
        fprintf(out, " and %u more", selection->count - NAMED_REGIONS);
    fclose(out);
    return text;
}

static void tell_relink(cobra_subject *subject, uint32_t phase,
                        const cobra_manifest_version *version, const cobra_recipe *recipe,
                        uint64_t compile_ns) {
    const cobra_region_set *selection = &recipe->selection;
    const cobra_relink_image *image = &subject->site.image;
    json_object *event = event_about(subject, "relink", phase, version);
    cobra_json_text(event, "image", image->path);
    json_object *functions = cobra_json_array(event, "functions");
    for (uint32_t i = 0; i < selection->count; i++)
        cobra_json_name(functions, NULL, image->regions.items[selection->regions[i]].name);
    cobra_json_count(event, "compile_ms", compile_ns / COBRA_NS_PER_MS);
    char *names = name_regions(image, selection), whom[64] = "all phases";
    if (recipe->prefetch_distance) {
        cobra_json_text(event, "prefetch_distance", recipe->prefetch_distance);
        snprintf(whom, sizeof whom, "%s prefetches", recipe->prefetch_distance);
    } else if (phase != COBRA_ALL_PHASES)
        snprintf(whom, sizeof whom, "phase %u", subject->manifest.phases[phase].id);
    cobra_tell(subject->site.session, event, "version %u, for %s, replaces %s in %s",
               version->number, whom, names, lbasename(image->path));
    free(names);
}

/* `rival` is the version that it was measured against. */
static void tell_verdict(cobra_subject *subject, uint32_t phase,
                         const cobra_manifest_version *version, uint32_t rival,
                         cobra_trial_result outcome) {
    bool is_kept = version->verdict == COBRA_KEPT;
    json_object *event = event_about(subject, is_kept ? "keep" : "rollback", phase, version);
    char against[32] = "the program's own code";
    if (rival)
        snprintf(against, sizeof against, "version %u", rival);
    if (!outcome.is_measured) {
        cobra_tell(subject->site.session, event,
                   "rolled back version %u: its work could not be measured", version->number);
        return;
    }
    cobra_json_count(event, "against", rival);
    cobra_json_real(event, "gain", outcome.gain);
    cobra_json_real(event, "gain_error", outcome.error);
    cobra_tell(subject->site.session, event, "%s version %u: gain %+.1f%% (+/- %.1f) over %s",
               is_kept ? "kept" : "rolled back", version->number, 100 * outcome.gain,
               100 * outcome.error, against);
}

static bool save_and_switch(cobra_subject *subject, cobra_error *error) {
    return cobra_subject_switch(subject, error) &&
           cobra_manifest_write(&subject->manifest, subject->site.package_folder, error);
}

static bool is_in_phase(const cobra_subject *subject, uint32_t phase) {
    return phase == COBRA_ALL_PHASES || (subject->phase == phase && subject->streak);
}

/* Ends early, and measures nothing, if the phase does not last. A clear gain stands anyway. */
static bool measure(cobra_subject *subject, uint32_t phase, const cobra_manifest_version *version,
                    const cobra_version *rival, cobra_trial_result *outcome, cobra_error *error) {
    const cobra_version *loaded = cobra_load_version(&subject->site, version->package, error);
    if (!loaded)
        return false;
    cobra_trial *trial =
        cobra_trial_new(&subject->site, loaded, rival,
                        phase == COBRA_ALL_PHASES ? LEAST_GENERAL_TRIAL_NS : LEAST_TRIAL_NS);
    bool ok = true, is_over = false;
    while (ok && !is_over && is_in_phase(subject, phase)) {
        ok = cobra_trial_advance(trial, error);
        is_over = cobra_trial_is_over(trial);
        if (ok && phase != COBRA_ALL_PHASES &&
            !(is_over && cobra_trial_is_won(cobra_trial_outcome(trial))))
            ok = cobra_subject_probe(subject, error);
    }
    *outcome = is_in_phase(subject, phase) ? cobra_trial_outcome(trial) : (cobra_trial_result){0};
    free(trial);
    return ok;
}

/* Their beats may differ, so each is measured against the program's own code. */
static cobra_trial_result over(cobra_trial_result own, cobra_trial_result other) {
    double ratio = (1 + own.gain) / (1 + other.gain);
    return (cobra_trial_result){
        own.is_measured, ratio - 1,
        ratio * hypot(own.error / (1 + own.gain), other.error / (1 + other.gain))};
}

static bool judge(cobra_subject *subject, uint32_t phase, cobra_manifest_version *version,
                  cobra_error *error) {
    const cobra_manifest_version *rival = cobra_subject_serving(subject);
    cobra_trial_result outcome, other = {0};
    if (!measure(subject, phase, version, NULL, &outcome, error) ||
        (rival && cobra_trial_is_won(outcome) &&
         !measure(subject, phase, rival, NULL, &other, error)))
        return false;
    if (!is_in_phase(subject, phase))
        return true;
    version->gain = outcome.gain;
    outcome = other.is_measured ? over(outcome, other) : outcome;
    uint32_t rival_number = other.is_measured ? rival->number : 0;
    version->verdict = cobra_trial_is_won(outcome) ? COBRA_KEPT : COBRA_ROLLED_BACK;
    tell_verdict(subject, phase, version, rival_number, outcome);
    return true;
}

bool cobra_try_version(cobra_subject *subject, uint32_t phase, cobra_error *error) {
    return judge(subject, phase, cobra_subject_version_for(subject, phase), error) &&
           save_and_switch(subject, error);
}

static bool build(cobra_subject *subject, uint32_t phase, const cobra_recipe *recipe,
                  cobra_manifest_version *version, cobra_error *error) {
    uint64_t before = cobra_compilers_time_ns();
    uint64_t package = cobra_build_version(&subject->site, recipe, error);
    if (!package || !cobra_load_version(&subject->site, package, error))
        return false;
    *version = (cobra_manifest_version){package, .number = ++subject->manifest.version_count,
                                        .verdict = COBRA_UNTRIED};
    tell_relink(subject, phase, version, recipe, cobra_compilers_time_ns() - before);
    return true;
}

/* An earlier general version stays until a better one is found. */
static bool renew_general(cobra_subject *subject, const cobra_recipe *recipe, cobra_error *error) {
    cobra_manifest *manifest = &subject->manifest;
    cobra_manifest_version next;
    if (!build(subject, COBRA_ALL_PHASES, recipe, &next, error))
        return false;
    manifest->general_count++;
    for (uint32_t i = 0; i < manifest->phase_count; i++)
        manifest->phases[i].is_in_general = subject->seen[i].time_ns > 0;
    if (!judge(subject, COBRA_ALL_PHASES, &next, error))
        return false;
    if (next.verdict == COBRA_KEPT || manifest->general.verdict != COBRA_KEPT)
        manifest->general = next;
    return save_and_switch(subject, error);
}

static bool write_profile(cobra_subject *subject, uint32_t phase, cobra_error *error) {
    return cobra_enter_folder(subject->site.session, error) &&
           cobra_profiler_write(&subject->profiler, &subject->seen[phase].facts, PROFILE_FILE,
                                error);
}

bool cobra_optimise_phase(cobra_subject *subject, uint32_t phase, cobra_error *error) {
    cobra_recipe recipe = {subject->profiler.version->selection, PROFILE_FILE,
                           .training_ns = subject->seen[phase].time_ns};
    if (!cobra_choose_beats(&subject->profiler, &subject->seen[phase], recipe.is_beat, error) ||
        !write_profile(subject, phase, error))
        return false;
    if (phase == COBRA_ALL_PHASES)
        return renew_general(subject, &recipe, error);
    if (!build(subject, phase, &recipe, cobra_subject_version_for(subject, phase), error) ||
        !cobra_manifest_write(&subject->manifest, subject->site.package_folder, error) ||
        !cobra_subject_probe(subject, error))
        return false;
    return !is_in_phase(subject, phase) || cobra_try_version(subject, phase, error);
}

bool cobra_can_tune(cobra_subject *subject) {
    const cobra_manifest_phase *phase = &subject->manifest.phases[subject->phase];
    const cobra_version *loaded =
        subject->streak ? cobra_find_version(&subject->site, phase->own.package) : NULL;
    if (!loaded || phase->own.verdict != COBRA_KEPT || !loaded->table.prefetches)
        return false;
    return phase->challenger.verdict == COBRA_UNTRIED ||
           (phase->own.distances_tried < ARRAY_SIZE(DISTANCES) &&
            cobra_subject_is_trained(subject, subject->phase) &&
            !memcmp(&loaded->selection, &subject->profiler.version->selection,
                    sizeof loaded->selection));
}

static bool build_challenger(cobra_subject *subject, const cobra_version *rival,
                             cobra_error *error) {
    uint32_t index = subject->phase;
    cobra_manifest_phase *phase = &subject->manifest.phases[index];
    cobra_recipe recipe = {rival->selection, PROFILE_FILE, subject->seen[index].time_ns,
                           .prefetch_distance = DISTANCES[phase->own.distances_tried++]};
    for (uint32_t i = 0; i < recipe.selection.count; i++)
        recipe.is_beat[i] = rival->entries[i].meters[COBRA_SIDE_VERSION];
    return write_profile(subject, index, error) &&
           build(subject, index, &recipe, &phase->challenger, error) &&
           cobra_subject_probe(subject, error);
}

bool cobra_tune_version(cobra_subject *subject, cobra_error *error) {
    uint32_t phase = subject->phase;
    cobra_manifest_version *own = &subject->manifest.phases[phase].own;
    cobra_manifest_version *next = &subject->manifest.phases[phase].challenger;
    const cobra_version *rival = cobra_find_version(&subject->site, own->package);
    cobra_trial_result outcome = {.is_measured = true}; /* the same code gains nothing */
    if ((next->verdict != COBRA_UNTRIED && !build_challenger(subject, rival, error)) ||
        (next->package != own->package && !measure(subject, phase, next, rival, &outcome, error)))
        return false;
    if (is_in_phase(subject, phase)) {
        next->verdict = cobra_trial_is_won(outcome) ? COBRA_KEPT : COBRA_ROLLED_BACK;
        tell_verdict(subject, phase, next, own->number, outcome);
    }
    if (next->verdict == COBRA_KEPT) {
        next->gain = (1 + own->gain) * (1 + outcome.gain) - 1;
        next->distances_tried = ARRAY_SIZE(DISTANCES); /* the other way leads downhill */
        *own = *next;
        *next = (cobra_manifest_version){0};
    }
    return save_and_switch(subject, error);
}

bool cobra_review_version(cobra_subject *subject, cobra_error *error) {
    cobra_manifest_version *version = cobra_subject_serving(subject);
    uint32_t phase = version == &subject->manifest.general ? COBRA_ALL_PHASES : subject->phase;
    cobra_trial_result outcome;
    if (!version)
        return true;
    if (!measure(subject, phase, version, NULL, &outcome, error))
        return false;
    if (!outcome.is_measured || cobra_subject_serving(subject) != version)
        return true;
    version->gain = outcome.gain;
    version->verdict = cobra_trial_is_lost(outcome) ? COBRA_ROLLED_BACK : COBRA_KEPT;
    tell_verdict(subject, phase, version, 0, outcome);
    return save_and_switch(subject, error);
}
