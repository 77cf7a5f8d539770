/* What all steps of re-linking one process share. Its owner holds the control block's lock. */
#ifndef COBRA_OPT_RELINK_HOST_SESSION_H
#define COBRA_OPT_RELINK_HOST_SESSION_H

#include <json-c/json.h>

#include "cobra-opt/relink/host/sampler.h"
#include "profile/format/run_layout.h"
#include "support/clock.h"

typedef struct {
    cobra_host *host;
    cobra_sampler sampler;
    void (*take_sample)(void *context, uint64_t address);
    void *sample_context;
    uint64_t scanned_ns;

    char prefix[PATH_MAX]; /* COBRA's */
    uint64_t compile_limit_ns;
    char *folder; /* private; the working directory once anything is compiled */

    /* Copies, since the host can write the control block. */
    cobra_run run; /* for its log */
    char cache[PATH_MAX], temporary[PATH_MAX];

    FILE *answer; /* while a `relink` waits for one: takes each decision as a line */
} cobra_relink_session;

bool cobra_relink_session_open(cobra_relink_session *session, cobra_host *host,
                               uint64_t compile_limit_ns, cobra_error *error);
void cobra_relink_session_close(cobra_relink_session *session);

/* Sleeps, and hands on the samples that came meanwhile. Fails if the host is no longer there. */
bool cobra_relink_pause(cobra_relink_session *session, uint64_t time_ns, cobra_error *error);

static inline uint64_t cobra_relink_now(void) {
    return cobra_clock_ns(CLOCK_MONOTONIC);
}

json_object *cobra_relink_event_new(const cobra_relink_session *session, const char *kind);

/* Reports a decision: as JSON in COBRA_LOG, and as text to `top` and to a waiting `relink`. Takes
 * the event. If that is NULL, only a waiting `relink` is told. */
void cobra_relink_log(cobra_relink_session *session, json_object *event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says nothing if the host has ended, which is no fault. */
void cobra_relink_log_error(cobra_relink_session *session, const cobra_error *error);

#endif
