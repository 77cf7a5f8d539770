/* Re-links all adaptive images of one process. The caller holds the control block's lock. */
#ifndef COBRA_OPT_RELINK_PROCESS_H
#define COBRA_OPT_RELINK_PROCESS_H

#include "cobra-opt/relink/host/host.h"

/* Answers the `relink` commands that are waiting, through the control block. If `is_watching`, goes
 * on to adapt the process until it ends, and to answer later ones. */
bool cobra_relink_process(cobra_host *host, bool is_watching, uint64_t compile_limit_ns,
                          cobra_error *error);

#endif
