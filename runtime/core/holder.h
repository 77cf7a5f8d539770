/* Says who holds a file, where its lock cannot. On overlayfs a mapping keeps the file beneath, and
 * not the one that was opened and locked, so the lock goes with the descriptor.
 *
 * There the holder names a token in the file: an empty System V segment that is attached and marked
 * for removal. Like a mapping it needs no descriptor, passes to a forked child, and goes at any
 * death or exec. It also keeps its IPC namespace, whose number is thus not used again meanwhile. */
#ifndef COBRA_RUNTIME_CORE_HOLDER_H
#define COBRA_RUNTIME_CORE_HOLDER_H

#include "runtime/core/process.h"

/* Whether the file, whose cobra_holder is at `offset`, has no holder. One that cannot be judged is
 * taken to live. The caller has the file's lock, and keeps it until it has signed. */
bool cobra_holder_is_gone(int fd, uint64_t offset);

/* Names `token` as the holder, and makes it if need be. Returns zero or a negated error number. */
long cobra_holder_sign(int fd, uint64_t offset, cobra_token *token);

/* In a new child: lets go of the parent's own files, and goes on holding its spares. */
void cobra_holder_leave_parent(cobra_process *process);

#endif
