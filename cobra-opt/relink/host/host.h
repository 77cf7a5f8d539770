/* A running adaptive process of the same user, and the requests that its agent answers. */
#ifndef COBRA_OPT_RELINK_HOST_HOST_H
#define COBRA_OPT_RELINK_HOST_HOST_H

#include <stdio.h>
#include <sys/types.h>

#include "runtime/relink/control_block.h"
#include "support/error.h"

typedef struct {
    pid_t pid, agent;
    int proc; /* its folder in /proc, which no later process with its id can take over */
    cobra_control_block *control;
} cobra_host;

/* Fails if the process is gone or another user's. Close it whether or not this succeeds. */
bool cobra_host_open(cobra_host *host, pid_t pid, cobra_error *error);
void cobra_host_close(cobra_host *host);

/* Attaches the control block, which the functions below need. Fails unless it is adaptive. */
bool cobra_host_attach(cobra_host *host, cobra_error *error);

/* False once it has ended, run another program or become another user's. */
bool cobra_host_is_there(const cobra_host *host);

/* The caller holds the control block's lock. These wait for as long as the host is there. */
bool cobra_host_ask(cobra_host *host, cobra_request request, cobra_error *error);

/* `kind` is COBRA_ASK_READ, _TAKE or _GATHER. For the last, `words` comes filled with addresses. */
bool cobra_host_copy(cobra_host *host, cobra_request_kind kind, uint64_t token, uint64_t address,
                     void *words, size_t size, cobra_error *error);

#endif
