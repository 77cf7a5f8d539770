/* What all steps of re-linking one process share. Whoever has a session holds the board's lock. */
#ifndef COBRA_OPT_RELINK_HOST_SESSION_H
#define COBRA_OPT_RELINK_HOST_SESSION_H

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

    /* Copies, since the host can write the board. */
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

#endif
