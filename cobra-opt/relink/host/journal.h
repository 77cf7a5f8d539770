/* Tells of each decision: as JSON in COBRA_LOG, and as text to `top` and to a waiting `relink`. */
#ifndef COBRA_OPT_RELINK_HOST_JOURNAL_H
#define COBRA_OPT_RELINK_HOST_JOURNAL_H

#include <json-c/json.h>

#include "cobra-opt/relink/host/session.h"

json_object *cobra_event_new(const cobra_relink_session *session, const char *kind);

/* Takes the event, which may be NULL. */
void cobra_tell(cobra_relink_session *session, json_object *event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says nothing if the host has ended, which is no fault. */
void cobra_tell_error(cobra_relink_session *session, const cobra_error *error);

#endif
