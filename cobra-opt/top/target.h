/* A running, instrumented or adaptive process of the same user, as /proc shows it. */
#ifndef COBRA_OPT_TOP_TARGET_H
#define COBRA_OPT_TOP_TARGET_H

#include <sys/types.h>

#include "cobra-opt/relink/host/host.h"
#include "profile/live_folder.h"

typedef struct {
    pid_t pid;
    int proc; /* its folder in /proc, which no later process with its id can take over */
    char command[32];
    char *folder;              /* of its profile; NULL if it is only adaptive */
    cobra_block_choice blocks; /* that it had mapped at the last scan */
    cobra_host host;           /* has no board unless it is adaptive */
} cobra_target;

/* Fails if the process is gone, another user's or not instrumented, and says which.
 * Close it whether or not this succeeds. */
bool cobra_target_open(cobra_target *target, pid_t pid, cobra_error *error);
void cobra_target_close(cobra_target *target);

/* Looks for its blocks again. */
bool cobra_target_scan(cobra_target *target, cobra_error *error);

bool cobra_target_has_ended(const cobra_target *target);

#endif
