/* The agent is one thread of an adaptive process. It loads versions and fills slots when asked to.
 * It lives in a library of its own, so that a process has one, whichever images come and go. */
#ifndef COBRA_RUNTIME_RELINK_AGENT_H
#define COBRA_RUNTIME_RELINK_AGENT_H

#include "runtime/core/process.h"

#define COBRA_AGENT_FILE "lib/libcobra_adapt.so"
#define COBRA_AGENT_SYMBOL "__cobra_agent_v1"

typedef struct {
    /* `prefix` holds COBRA's bin/ and lib/. */
    void (*add_image)(const void *header, uint32_t *epoch, const char *prefix);
    void (*remove_image)(const void *header);
} cobra_agent;

bool cobra_wants_relinking(void);

/* Under COBRA_ADAPT=1, tells COBRA_LOG why the process will not. `why` needs no escaping. */
void cobra_log_no_relinking(const char *why);

#endif
