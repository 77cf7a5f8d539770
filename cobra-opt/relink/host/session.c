#include "cobra-opt/relink/host/session.h"

#include <stdlib.h>

#include "cobra-opt/wrapper/prefix.h"

#define SCAN_GAP_NS (250 * COBRA_NS_PER_MS)

static void copy_path(char to[PATH_MAX], const char from[PATH_MAX]) {
    snprintf(to, PATH_MAX, "%.*s", PATH_MAX - 1, from);
}

bool cobra_relink_session_open(cobra_relink_session *session, cobra_host *host,
                               uint64_t compile_limit_ns, cobra_error *error) {
    *session = (cobra_relink_session){.host = host, .compile_limit_ns = compile_limit_ns};
    session->run.pid = (uint32_t)host->pid;
    session->run.start_ns = host->board->start_ns;
    copy_path(session->run.log, host->board->log);
    copy_path(session->cache, host->board->cache);
    copy_path(session->temporary, host->board->temporary);
    session->sampler = (cobra_sampler){.set.free_streams = COBRA_MOST_SAMPLED_THREADS,
                                       .period = COBRA_SHORT_PERIOD};
    return cobra_find_prefix(session->prefix, error) &&
           cobra_sampler_scan(&session->sampler, host, error);
}

void cobra_relink_session_close(cobra_relink_session *session) {
    cobra_sampler_close(&session->sampler);
    free(session->folder);
}

bool cobra_relink_pause(cobra_relink_session *session, uint64_t time_ns, cobra_error *error) {
    cobra_sleep_ns(time_ns);
    cobra_perf_record record;
    for (cobra_sampled_thread *thread = session->sampler.set.threads; thread; thread = thread->next)
        while (cobra_stream_next(thread->streams, &record))
            if (record.kind == COBRA_PERF_SAMPLE)
                session->take_sample(session->sample_context, record.sample.ip);
    if (cobra_relink_now() - session->scanned_ns < SCAN_GAP_NS)
        return true;
    session->scanned_ns = cobra_relink_now();
    if (!cobra_host_is_there(session->host))
        return cobra_fail(error, "process %d has ended, or changed its user", session->host->pid);
    return cobra_sampler_scan(&session->sampler, session->host, error);
}
