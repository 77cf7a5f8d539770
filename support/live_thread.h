/* Once a process's main thread has left, its folder in /proc shows no mappings, descriptors or
 * executable, and calls it a zombie. The folders of its other threads still show them. */
#ifndef COBRA_SUPPORT_LIVE_THREAD_H
#define COBRA_SUPPORT_LIVE_THREAD_H

#include <sys/types.h>

/* Opens /proc/PID, which no later process with that id can take over. */
int cobra_proc_open(pid_t pid);

/* The oldest thread that has not ended in the process of that folder, or zero if none is left. */
pid_t cobra_proc_live_thread(int proc);

/* The same thread by the process's id. /proc/THREAD has all that /proc/PID should have. */
pid_t cobra_live_thread(pid_t pid);

#endif
