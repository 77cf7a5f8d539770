#include "cobra-opt/relink/host/journal.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "cobra-opt/report/output/json.h"
#include "cobra-opt/report/output/print.h"
#include "monitor/log.h"
#include "support/live_thread.h"

json_object *cobra_event_new(const cobra_relink_session *session, const char *kind) {
    return cobra_log_event_new(&session->run, kind, cobra_relink_now());
}

static void post(cobra_relink_session *session, const char *text) {
    cobra_board *board = session->host->board;
    unsigned count = atomic_load(&board->decision_count);
    snprintf(board->decisions[count % COBRA_DECISIONS], COBRA_DECISION_SIZE, "%8.1f s  %.180s",
             (double)(cobra_relink_now() - session->run.start_ns) / COBRA_NS_PER_SECOND, text);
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
