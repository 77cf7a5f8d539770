#include "cobra-opt/relink/host/journal.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "cobra-opt/report/output/json.h"
#include "cobra-opt/report/output/print.h"
#include "monitor/log.h"
#include "support/live_thread.h"

static uint64_t age_ms(const cobra_relink_session *session) {
    return (cobra_relink_now() - session->run.start_ns) / COBRA_NS_PER_MS;
}

json_object *cobra_event_new(const cobra_relink_session *session, const char *kind) {
    json_object *event = json_object_new_object();
    cobra_json_text(event, "event", kind);
    cobra_json_count(event, "pid", session->run.pid);
    cobra_json_count(event, "time_ms", age_ms(session));
    return event;
}

static void post(cobra_relink_session *session, const char *text) {
    cobra_board *board = session->host->board;
    unsigned count = atomic_load(&board->decision_count);
    snprintf(board->decisions[count % COBRA_DECISIONS], COBRA_DECISION_SIZE, "%8.1f s  %.180s",
             (double)age_ms(session) / 1000, text);
    atomic_store(&board->decision_count, count + 1);
}

void cobra_tell(cobra_relink_session *session, json_object *event, const char *format, ...) {
    cobra_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (event) {
        cobra_log_event(&session->run, event);
        post(session, text.message);
    }
    json_object_put(event);
    if (session->answer) {
        cobra_print_text(session->answer, text.message);
        fputc('\n', session->answer);
    }
}

void cobra_tell_error(cobra_relink_session *session, const cobra_error *error) {
    if (!cobra_proc_live_thread(session->host->proc))
        return;
    json_object *event = cobra_event_new(session, "error");
    cobra_json_text(event, "reason", error->message);
    cobra_tell(session, event, "not re-linked: %s", error->message);
}
