#include "cobra-opt/relink/process.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/relink/host/folders.h"
#include "cobra-opt/relink/host/session.h"
#include "cobra-opt/relink/schedule.h"
#include "support/saturate.h"

#define SHORT_TICK_NS (10 * COBRA_NS_PER_MS)
#define LONG_TICK_NS (25 * COBRA_NS_PER_MS)
#define IDLE_TICK_NS (200 * COBRA_NS_PER_MS)

/* `relink` gives up on a process that does no work for this long, and takes what it has by then. */
#define DEMAND_PATIENCE_NS (3 * COBRA_NS_PER_SECOND)

/* An image with a smaller share of the samples is left alone. */
enum { SAMPLES_PER_SMALL_SHARE = 20 };

typedef struct {
    uint64_t token;
    cobra_relinker *relinker; /* NULL if the image cannot be re-linked */
    cobra_relink_schedule schedule;
} image_watch;

typedef struct {
    cobra_relink_session session;
    image_watch images[COBRA_MOST_IMAGES];
    uint64_t samples; /* in any region */
    bool has_failed;  /* since the present `relink` began */
} process_relinker;

static void take_sample(void *context, uint64_t address) {
    process_relinker *self = context;
    for (int i = 0; i < COBRA_MOST_IMAGES; i++) {
        cobra_relinker *relinker = self->images[i].relinker;
        uint32_t region =
            relinker ? cobra_loaded_region_at(&relinker->loaded, address) : COBRA_NO_REGION;
        if (region != COBRA_NO_REGION) {
            cobra_hotness_add(&relinker->hotness, region, address);
            self->samples++;
            return;
        }
    }
}

static void drop_image(image_watch *image) {
    if (image->relinker)
        cobra_relinker_close(image->relinker);
    free(image->relinker);
    *image = (image_watch){.token = image->token};
}

static void fail(process_relinker *self, const cobra_error *error) {
    cobra_relink_log_error(&self->session, error);
    self->has_failed = true;
}

static void follow_images(process_relinker *self) {
    for (int i = 0; i < COBRA_MOST_IMAGES; i++) {
        cobra_listed_image listed = self->session.host->control->version_list.images[i];
        image_watch *image = &self->images[i];
        if (listed.token == image->token)
            continue;
        drop_image(image);
        image->token = listed.token;
        image->relinker = listed.token ? xmalloc(sizeof *image->relinker) : NULL;
        cobra_error error;
        if (image->relinker &&
            !cobra_relinker_open(image->relinker, &self->session, &listed, &error)) {
            fail(self, &error);
            drop_image(image);
        }
    }
}

static cobra_relinker *busy_relinker(const process_relinker *self, int index) {
    cobra_relinker *relinker = self->images[index].relinker;
    return relinker && relinker->hotness.total &&
                   (relinker->profiler.version ||
                    relinker->hotness.total * SAMPLES_PER_SMALL_SHARE >= self->samples)
               ? relinker
               : NULL;
}

static bool has_enough_samples(const process_relinker *self) {
    bool is_any = false;
    for (int i = 0; i < COBRA_MOST_IMAGES; i++) {
        const cobra_relinker *relinker = busy_relinker(self, i);
        if (relinker && !relinker->profiler.version &&
            !cobra_hotness_has_enough_samples(&relinker->hotness))
            return false;
        is_any |= relinker != NULL;
    }
    return is_any;
}

static bool await_samples(process_relinker *self, cobra_error *error) {
    cobra_sampler_set_period(&self->session.sampler, COBRA_SHORT_PERIOD);
    for (uint64_t waited = 0; !has_enough_samples(self) && waited < DEMAND_PATIENCE_NS;
         waited += SHORT_TICK_NS)
        if (!cobra_relink_pause(&self->session, SHORT_TICK_NS, error))
            return false;
    return self->samples || self->has_failed ||
           cobra_fail(error,
                      "process %d is idle, or runs no code that was built with -fcobra-adaptive; "
                      "try again while it is busy in such code",
                      self->session.host->pid);
}

static void relink_now(process_relinker *self) {
    cobra_error error;
    self->has_failed = false;
    follow_images(self);
    if (!await_samples(self, &error)) {
        fail(self, &error);
        return;
    }
    for (int i = 0; i < COBRA_MOST_IMAGES; i++)
        if (busy_relinker(self, i) && !cobra_relink_on_demand(busy_relinker(self, i), &error))
            fail(self, &error);
}

static void answer_demand(process_relinker *self) {
    cobra_control_block *control = self->session.host->control;
    unsigned asked = atomic_load(&control->relinks_asked);
    if (asked == atomic_load(&control->relinks_answered))
        return;
    char text[COBRA_ANSWER_SIZE] = "";
    self->session.answer = fmemopen(text, sizeof text - 1, "w");
    relink_now(self);
    if (self->session.answer)
        fclose(self->session.answer);
    self->session.answer = NULL;
    snprintf(control->answer, sizeof control->answer, "%s", text);
    control->has_relinked = !self->has_failed;
    cobra_announce(&control->relinks_answered, asked);
}

static bool keep_watch(process_relinker *self, cobra_error *error) {
    for (uint64_t tick = SHORT_TICK_NS, before = 0; cobra_relink_pause(&self->session, tick, error);
         before = self->samples) {
        answer_demand(self);
        follow_images(self);
        bool is_pending = !self->samples;
        for (int i = 0; i < COBRA_MOST_IMAGES; i++)
            if (busy_relinker(self, i))
                is_pending |=
                    cobra_follow_schedule(&self->images[i].schedule, busy_relinker(self, i));
        cobra_sampler_set_period(&self->session.sampler,
                                 is_pending ? COBRA_SHORT_PERIOD : COBRA_LONG_PERIOD);
        tick = self->samples == before ? cobra_clamp(2 * tick, 0, IDLE_TICK_NS)
               : is_pending            ? SHORT_TICK_NS
                                       : LONG_TICK_NS;
    }
    cobra_relink_log_error(&self->session, error);
    return !cobra_host_is_there(self->session.host);
}

bool cobra_relink_process(cobra_host *host, bool is_watching, uint64_t compile_limit_ns,
                          cobra_error *error) {
    process_relinker *self = xcalloc(1, sizeof *self);
    bool ok = cobra_relink_session_open(&self->session, host, compile_limit_ns, error);
    self->session.take_sample = take_sample;
    self->session.sample_context = self;
    if (ok)
        answer_demand(self);
    else
        cobra_relink_log_error(&self->session, error);
    ok = ok && (!is_watching || keep_watch(self, error));
    if (!cobra_host_is_there(host))
        cobra_leave_folder(&self->session);
    for (int i = 0; i < COBRA_MOST_IMAGES; i++)
        drop_image(&self->images[i]);
    cobra_relink_session_close(&self->session);
    free(self);
    return ok;
}
