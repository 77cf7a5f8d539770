#include "cobra-opt/relink/subject.h"

#include <stdlib.h>

#include "cobra-opt/relink/compile/build.h"
#include "cobra-opt/relink/compile/compiler.h"
#include "cobra-opt/relink/compile/load.h"
#include "cobra-opt/relink/host/folders.h"
#include "cobra-opt/relink/host/journal.h"
#include "cobra-opt/relink/profiler.h"
#include "cobra-opt/report/output/json.h"
#include "monitor/log.h"
#include "support/saturate.h"

/* A burst doubles from the first length while it counts too little, as when calls are long. */
#define FIRST_BURST_NS (20 * COBRA_NS_PER_MS)
#define LONGEST_BURST_NS (640 * COBRA_NS_PER_MS)
#define LEAST_BURST_CPU_NS (4 * COBRA_NS_PER_MS)

/* A hundred clock samples show the loads that stall. More code needs longer: this part of the time
 * that it takes to compile. */
#define LEAST_TRAINING_NS (100 * COBRA_NS_PER_MS)
enum { COMPILE_PER_TRAINING = 8 };

/* A small callback gets few clock samples, so it is also known by its part of the sampled values.
 */
enum { VALUES_PER_HOT_TARGET = 8 };

bool cobra_subject_open(cobra_subject *subject, cobra_relink_session *session,
                        const cobra_listed_image *listed, cobra_error *error) {
    *subject = (cobra_subject){.site.session = session,
                               .burst_ns = FIRST_BURST_NS,
                               .wanted = COBRA_NO_REGION,
                               .phase = COBRA_UNKNOWN_PHASE};
    bool ok = cobra_relink_image_open(&subject->site.image, session->host, listed, error);
    cobra_heat_open(&subject->heat, subject->site.image.regions.count);
    return ok && cobra_site_catch_up(&subject->site, error) &&
           cobra_site_ask(&subject->site, COBRA_ASK_NUDGE, NULL, error);
}

static void forget(cobra_bursts_seen *seen) {
    cobra_facts_clear(&seen->facts);
    *seen = (cobra_bursts_seen){0};
}

static void close_profiler(cobra_subject *subject) {
    cobra_profiler_close(&subject->profiler);
    for (int i = 0; i <= COBRA_ALL_PHASES; i++)
        forget(&subject->seen[i]);
}

void cobra_subject_close(cobra_subject *subject) {
    close_profiler(subject);
    cobra_heat_close(&subject->heat);
    cobra_site_close(&subject->site);
}

/* Loading calls malloc on the agent's thread. */
static bool can_load(const cobra_relink_site *site, cobra_error *error) {
    const cobra_sampled_thread *threads = site->session->sampler.set.threads;
    return !(site->image.flags & COBRA_REGION_BESIDE_MALLOC) || (threads && threads->next) ||
           cobra_fail(error,
                      "%s has a malloc of its own and only one thread, so that malloc may "
                      "not be safe for the thread that loads code",
                      site->image.path);
}

static bool count_with(cobra_subject *subject, uint64_t package, cobra_error *error) {
    const cobra_version *counting = cobra_load_version(&subject->site, package, error);
    if (!counting)
        return false;
    close_profiler(subject);
    if (!cobra_profiler_open(&subject->profiler, &subject->site, counting, error)) {
        close_profiler(subject);
        return false;
    }
    cobra_heat_cover(&subject->heat, &counting->selection);
    subject->manifest.counting = package;
    return true;
}

bool cobra_subject_recall(cobra_subject *subject, cobra_error *error) {
    cobra_relink_site *site = &subject->site;
    if (site->package_folder)
        return true;
    if (!can_load(site, error) ||
        !(site->package_folder = cobra_find_package_folder(site->session, site->image.key, error)))
        return false;
    cobra_manifest_read(&subject->manifest, site->package_folder);
    return !subject->manifest.counting || count_with(subject, subject->manifest.counting, error);
}

bool cobra_subject_widen(cobra_subject *subject, cobra_error *error) {
    cobra_recipe recipe = {0};
    if (subject->profiler.version)
        recipe.selection = subject->profiler.version->selection;
    cobra_heat_select(&subject->heat, &recipe.selection);
    cobra_region_set *own = &recipe.selection;
    bool is_new = subject->wanted != COBRA_NO_REGION && own->count < COBRA_MOST_REGIONS;
    for (uint32_t i = 0; i < own->count; i++)
        is_new &= own->regions[i] != subject->wanted;
    if (is_new)
        own->regions[own->count++] = subject->wanted;
    subject->wanted = COBRA_NO_REGION;
    uint64_t before = cobra_compilers_time_ns();
    uint64_t package = cobra_build_version(&subject->site, &recipe, error);
    if (!package || !count_with(subject, package, error))
        return false;
    subject->manifest.compile_ns = cobra_compilers_time_ns() - before;
    return cobra_manifest_write(&subject->manifest, subject->site.package_folder, error);
}

cobra_manifest_version *cobra_subject_version_for(cobra_subject *subject, uint32_t phase) {
    return phase == COBRA_ALL_PHASES ? &subject->manifest.general
                                     : &subject->manifest.phases[phase].own;
}

cobra_manifest_version *cobra_subject_serving(cobra_subject *subject) {
    cobra_manifest_version *own = cobra_subject_version_for(subject, subject->phase);
    if (own->verdict == COBRA_KEPT)
        return own;
    return subject->manifest.general.verdict == COBRA_KEPT ? &subject->manifest.general : NULL;
}

bool cobra_subject_switch(cobra_subject *subject, cobra_error *error) {
    cobra_relink_site *site = &subject->site;
    const cobra_manifest_version *best = cobra_subject_serving(subject);
    const cobra_version *version = best ? cobra_load_version(site, best->package, error) : NULL;
    if (best && !version)
        return false;
    if (version == cobra_site_settled(site))
        return true;
    if (!cobra_site_ask(site, COBRA_ASK_SETTLE, version, error))
        return false;
    json_object *event = cobra_event_new(site->session, "switch");
    cobra_json_count(event, "version", best ? best->number : 0);
    if (best)
        cobra_tell(site->session, event, "switched to version %u", best->number);
    else
        cobra_tell(site->session, event, "switched to the program's own code");
    return true;
}

static bool add_burst(cobra_bursts_seen *seen, const cobra_bursts_seen *burst, cobra_error *error) {
    seen->time_ns += burst->time_ns;
    return cobra_facts_add_all(&seen->facts, &burst->facts, 1, error);
}

static void enter_phase(cobra_subject *subject, uint32_t phase) {
    subject->phase = phase;
    subject->streak = 0;
    subject->streak_start = cobra_relink_now();
    cobra_log_phase(&subject->site.session->run, subject->streak_start,
                    subject->manifest.phases[phase].id, "");
}

static bool file_burst(cobra_subject *subject, const cobra_bursts_seen *burst, cobra_error *error) {
    cobra_signature signature;
    if (!cobra_sign_bursts(&subject->profiler, burst, &signature, error))
        return false;
    if (!signature.path_count) {
        subject->burst_ns = cobra_clamp(2 * subject->burst_ns, 0, LONGEST_BURST_NS);
        subject->streak = 0;
        return true;
    }
    subject->burst_ns = cobra_clamp(subject->burst_ns / 8 * 7, FIRST_BURST_NS, LONGEST_BURST_NS);
    bool is_new,
        lacks_target = burst->stranger_weight > burst->value_weight / VALUES_PER_HOT_TARGET &&
                       subject->profiler.version->selection.count < COBRA_MOST_REGIONS;
    subject->wanted = lacks_target ? burst->stranger : COBRA_NO_REGION;
    uint32_t phase = cobra_manifest_classify(&subject->manifest, &signature, &is_new);
    if (is_new)
        forget(&subject->seen[phase]);
    if (is_new || phase != subject->phase)
        enter_phase(subject, phase);
    subject->streak++;
    return add_burst(&subject->seen[phase], burst, error) &&
           add_burst(&subject->seen[COBRA_ALL_PHASES], burst, error) &&
           cobra_subject_switch(subject, error);
}

/* On a busy machine the host may not get to run during a burst, which says nothing of its phase. */
bool cobra_subject_probe(cobra_subject *subject, cobra_error *error) {
    cobra_bursts_seen burst = {0};
    bool ok = true;
    for (uint64_t length = subject->burst_ns;
         ok && burst.time_ns < LEAST_BURST_CPU_NS && length <= LONGEST_BURST_NS; length *= 2)
        ok = cobra_profiler_take_burst(&subject->profiler, length, &burst, error);
    ok = ok && file_burst(subject, &burst, error);
    forget(&burst);
    return ok;
}

bool cobra_subject_is_trained(const cobra_subject *subject, uint32_t phase) {
    uint64_t counted = subject->seen[phase].time_ns;
    return counted >= LEAST_TRAINING_NS &&
           counted >= subject->manifest.compile_ns / COMPILE_PER_TRAINING;
}
