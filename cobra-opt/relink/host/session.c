#include "cobra-opt/relink/host/session.h"

#include <stdarg.h>
#include <stdlib.h>

#include "cobra-opt/report/output/json.h"
#include "cobra-opt/report/output/print.h"
#include "cobra-opt/wrapper/prefix.h"
#include "monitor/log.h"
#include "support/live_thread.h"

#define SCAN_GAP_NS (250 * COBRA_NS_PER_MS)

static void copy_path(char to[PATH_MAX], const char from[PATH_MAX]) {
    snprintf(to, PATH_MAX, "%.*s", PATH_MAX - 1, from);
}

bool cobra_relink_session_open(cobra_relink_session *session, cobra_host *host,
                               uint64_t compile_limit_ns, cobra_error *error) {
    *session = (cobra_relink_session){.host = host, .compile_limit_ns = compile_limit_ns};
    session->run.pid = (uint32_t)host->pid;
    session->run.start_ns = host->control->start_ns;
    copy_path(session->run.log, host->control->log);
    copy_path(session->cache, host->control->cache);
    copy_path(session->temporary, host->control->temporary);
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

json_object *cobra_relink_event_new(const cobra_relink_session *session, const char *kind) {
    return cobra_log_event_new(&session->run, kind, cobra_relink_now());
}

static void show_in_top(cobra_relink_session *session, const char *text) {
    cobra_control_block *control = session->host->control;
    unsigned count = atomic_load(&control->decision_count);
    snprintf(control->decisions[count % COBRA_DECISIONS], COBRA_DECISION_SIZE, "%8.1f s  %.180s",
             (double)(cobra_relink_now() - session->run.start_ns) / COBRA_NS_PER_SECOND, text);
    atomic_store(&control->decision_count, count + 1);
}

void cobra_relink_log(cobra_relink_session *session, json_object *event, const char *format, ...) {
    cobra_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (event) {
        cobra_log_event(&session->run, event);
        show_in_top(session, text.message);
    }
    if (session->answer) {
        cobra_print_text(session->answer, text.message);
        fputc('\n', session->answer);
    }
}

void cobra_relink_log_error(cobra_relink_session *session, const cobra_error *error) {
    if (!cobra_proc_live_thread(session->host->proc))
        return;
    json_object *event = cobra_relink_event_new(session, "error");
    cobra_json_text(event, "reason", error->message);
    cobra_relink_log(session, event, "cannot re-link: %s", error->message);
}
