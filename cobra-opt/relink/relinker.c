#include "cobra-opt/relink/relinker.h"

#include <stdlib.h>

#include "cobra-opt/relink/compile/build.h"
#include "cobra-opt/relink/compile/load.h"
#include "cobra-opt/relink/host/folders.h"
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

/* A small callback gets few clock samples, so its share of the sampled values counts too. */
enum { VALUES_PER_HOT_TARGET = 8 };

bool cobra_relinker_open(cobra_relinker *self, cobra_relink_session *session,
                         const cobra_listed_image *listed, cobra_error *error) {
    *self = (cobra_relinker){.loaded.session = session,
                             .burst_ns = FIRST_BURST_NS,
                             .wanted = COBRA_NO_REGION,
                             .phase = COBRA_UNKNOWN_PHASE};
    bool ok = cobra_relink_image_open(&self->loaded.image, session->host, listed, error);
    cobra_hotness_open(&self->hotness, self->loaded.image.regions.count);
    return ok && cobra_loaded_catch_up(&self->loaded, error) &&
           cobra_loaded_ask(&self->loaded, COBRA_ASK_NUDGE, NULL, error);
}

static void forget(cobra_bursts_seen *seen) {
    cobra_facts_clear(&seen->facts);
    *seen = (cobra_bursts_seen){0};
}

static void close_profiler(cobra_relinker *self) {
    cobra_profiler_close(&self->profiler);
    for (int i = 0; i <= COBRA_ALL_PHASES; i++)
        forget(&self->seen[i]);
}

void cobra_relinker_close(cobra_relinker *self) {
    close_profiler(self);
    cobra_hotness_close(&self->hotness);
    cobra_loaded_close(&self->loaded);
}

/* Loading calls malloc on the agent's thread. */
static bool can_load(const cobra_loaded_image *loaded, cobra_error *error) {
    const cobra_sampled_thread *threads = loaded->session->sampler.set.threads;
    return !(loaded->image.flags & COBRA_REGION_BESIDE_MALLOC) || (threads && threads->next) ||
           cobra_fail(
               error,
               "%s defines its own malloc, which may not be thread-safe since the program has one "
               "thread; new code is loaded by a second thread, so use the C library's malloc",
               loaded->image.path);
}

static bool count_with(cobra_relinker *self, uint64_t package, cobra_error *error) {
    const cobra_version *counting = cobra_load_version(&self->loaded, package, error);
    if (!counting)
        return false;
    close_profiler(self);
    if (!cobra_profiler_open(&self->profiler, &self->loaded, counting, error)) {
        close_profiler(self);
        return false;
    }
    cobra_hotness_cover(&self->hotness, &counting->selection);
    self->manifest.counting = package;
    return true;
}

bool cobra_relinker_load_cache(cobra_relinker *self, cobra_error *error) {
    cobra_loaded_image *loaded = &self->loaded;
    if (loaded->package_folder)
        return true;
    if (!can_load(loaded, error) || !(loaded->package_folder = cobra_find_package_folder(
                                          loaded->session, loaded->image.key, error)))
        return false;
    cobra_manifest_read(&self->manifest, loaded->package_folder);
    return !self->manifest.counting || count_with(self, self->manifest.counting, error);
}

bool cobra_relinker_build_counting(cobra_relinker *self, cobra_error *error) {
    cobra_recipe recipe = {0};
    if (self->profiler.version)
        recipe.selection = self->profiler.version->selection;
    cobra_hotness_select(&self->hotness, &recipe.selection);
    cobra_region_set *own = &recipe.selection;
    bool is_new = self->wanted != COBRA_NO_REGION && own->count < COBRA_MOST_REGIONS;
    for (uint32_t i = 0; i < own->count; i++)
        is_new &= own->regions[i] != self->wanted;
    if (is_new)
        own->regions[own->count++] = self->wanted;
    self->wanted = COBRA_NO_REGION;
    uint64_t before = cobra_compilers_time_ns();
    uint64_t package = cobra_build_version(&self->loaded, &recipe, error);
    if (!package || !count_with(self, package, error))
        return false;
    self->manifest.compile_ns = cobra_compilers_time_ns() - before;
    return cobra_manifest_write(&self->manifest, self->loaded.package_folder, error);
}

cobra_manifest_version *cobra_relinker_version_for(cobra_relinker *self, uint32_t phase) {
    return phase == COBRA_ALL_PHASES ? &self->manifest.general : &self->manifest.phases[phase].own;
}

cobra_manifest_version *cobra_relinker_serving(cobra_relinker *self) {
    cobra_manifest_version *own = cobra_relinker_version_for(self, self->phase);
    if (own->verdict == COBRA_KEPT)
        return own;
    return self->manifest.general.verdict == COBRA_KEPT ? &self->manifest.general : NULL;
}

bool cobra_relinker_switch(cobra_relinker *self, cobra_error *error) {
    cobra_loaded_image *loaded = &self->loaded;
    const cobra_manifest_version *best = cobra_relinker_serving(self);
    const cobra_version *version = best ? cobra_load_version(loaded, best->package, error) : NULL;
    if (best && !version)
        return false;
    if (version == cobra_loaded_settled(loaded))
        return true;
    if (!cobra_loaded_ask(loaded, COBRA_ASK_SETTLE, version, error))
        return false;
    json_object *event = cobra_relink_event_new(loaded->session, "switch");
    cobra_json_count(event, "version", best ? best->number : 0);
    if (best)
        cobra_relink_log(loaded->session, event, "the program now runs version %u", best->number);
    else
        cobra_relink_log(loaded->session, event, "the program now runs its own code again");
    return true;
}

static bool add_burst(cobra_bursts_seen *seen, const cobra_bursts_seen *burst, cobra_error *error) {
    seen->time_ns += burst->time_ns;
    return cobra_facts_add_all(&seen->facts, &burst->facts, 1, error);
}

static void enter_phase(cobra_relinker *self, uint32_t phase) {
    self->phase = phase;
    self->streak = 0;
    self->streak_start = cobra_relink_now();
    cobra_log_phase(&self->loaded.session->run, self->streak_start, self->manifest.phases[phase].id,
                    "");
}

static bool file_burst(cobra_relinker *self, const cobra_bursts_seen *burst, cobra_error *error) {
    cobra_signature signature;
    if (!cobra_sign_bursts(&self->profiler, burst, &signature, error))
        return false;
    if (!signature.path_count) {
        self->burst_ns = cobra_clamp(2 * self->burst_ns, 0, LONGEST_BURST_NS);
        self->streak = 0;
        return true;
    }
    self->burst_ns = cobra_clamp(self->burst_ns / 8 * 7, FIRST_BURST_NS, LONGEST_BURST_NS);
    bool is_new,
        lacks_target = burst->missing_target_weight > burst->value_weight / VALUES_PER_HOT_TARGET &&
                       self->profiler.version->selection.count < COBRA_MOST_REGIONS;
    self->wanted = lacks_target ? burst->missing_target : COBRA_NO_REGION;
    uint32_t phase = cobra_manifest_classify(&self->manifest, &signature, &is_new);
    if (is_new)
        forget(&self->seen[phase]);
    if (is_new || phase != self->phase)
        enter_phase(self, phase);
    self->streak++;
    return add_burst(&self->seen[phase], burst, error) &&
           add_burst(&self->seen[COBRA_ALL_PHASES], burst, error) &&
           cobra_relinker_switch(self, error);
}

/* On a busy machine the host may not get to run during a burst, which says nothing of its phase. */
bool cobra_relinker_take_burst(cobra_relinker *self, cobra_error *error) {
    cobra_bursts_seen burst = {0};
    bool ok = true;
    for (uint64_t length = self->burst_ns;
         ok && burst.time_ns < LEAST_BURST_CPU_NS && length <= LONGEST_BURST_NS; length *= 2)
        ok = cobra_profiler_take_burst(&self->profiler, length, &burst, error);
    ok = ok && file_burst(self, &burst, error);
    forget(&burst);
    return ok;
}

bool cobra_relinker_is_trained(const cobra_relinker *self, uint32_t phase) {
    uint64_t counted = self->seen[phase].time_ns;
    return counted >= LEAST_TRAINING_NS &&
           counted >= self->manifest.compile_ns / COMPILE_PER_TRAINING;
}
