/* Entry points for the ways to fork that run no fork handler. Without them the child would go on in
 * its parent's counters. Versioned with abi.h. */
#ifndef COBRA_RUNTIME_CORE_RAW_FORKS_H
#define COBRA_RUNTIME_CORE_RAW_FORKS_H

#include "runtime/core/abi.h"

#define COBRA_AFTER_FORK COBRA_VERSIONED(__cobra_after_fork)
#define COBRA_CLONE COBRA_VERSIONED(__cobra_clone)

/* Follows a call that may have forked. It does nothing but in a child with memory of its own. */
void COBRA_AFTER_FORK(void);

typedef int cobra_clone_body(void *argument);
typedef int cobra_clone_function(cobra_clone_body *body, void *stack, int flags, void *argument,
                                 ...);

/* Stands for a call of `clone`, whose child does not return to the caller. */
int COBRA_CLONE(cobra_clone_function *clone, cobra_clone_body *body, void *stack, int flags,
                void *argument, void *parent_tid, void *tls, void *child_tid);

#endif
