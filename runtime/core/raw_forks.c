#include "runtime/core/raw_forks.h"

#include <linux/sched.h>
#include <unistd.h>

#include "runtime/core/blocks.h"

void COBRA_AFTER_FORK(void) {
    if (!environ) /* libc is not ready, so nothing counts in a file yet */
        return;
    cobra_process *process = cobra_process_get();
    if (!process->sentinel->is_current)
        cobra_process_unlock(process, cobra_blocks_lock(process));
}

typedef struct {
    cobra_clone_body *body;
    void *argument;
} child_start;

static int start_child(void *copy) {
    const child_start *start = copy;
    COBRA_AFTER_FORK();
    return start->body(start->argument);
}

int COBRA_CLONE(cobra_clone_function *clone, cobra_clone_body *body, void *stack, int flags,
                void *argument, void *parent_tid, void *tls, void *child_tid) {
    child_start start = {body, argument};
    /* A child with other thread-local storage will attach as a new thread does. */
    bool is_fork = body && !(flags & (CLONE_VM | CLONE_SETTLS));
    return clone(is_fork ? start_child : body, stack, flags, is_fork ? &start : argument,
                 parent_tid, tls, child_tid);
}
