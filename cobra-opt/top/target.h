/* A running, instrumented or adaptive process of the same user, as /proc shows it. */
#ifndef COBRA_OPT_TOP_TARGET_H
#define COBRA_OPT_TOP_TARGET_H

#include <sys/types.h>

#include "cobra-opt/relink/host/host.h"
#include "profile/live_folder.h"
#include "support/input_file.h"

typedef struct {
    cobra_host host; /* has no control block unless it is adaptive */
    cobra_first_line command;
    char *folder;              /* of its profile; NULL if it is only adaptive */
    cobra_block_choice blocks; /* that it had mapped at the last scan */
} cobra_target;

/* Fails if the process is gone, another user's or not instrumented, and says which.
 * Close it whether or not this succeeds. */
bool cobra_target_open(cobra_target *target, pid_t pid, cobra_error *error);
void cobra_target_close(cobra_target *target);

/* Looks for its blocks again. */
bool cobra_target_scan(cobra_target *target, cobra_error *error);

#endif
