#include "cobra-opt/relink/host/host.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "binary/mappings.h"
#include "support/live_thread.h"

/* Between looks at whether a silent host is still there. */
enum { PATIENCE_MS = 100 };

/* The kernel shows a segment's id as its inode. The program's own segments are never attached. */
static cobra_control_block *attach_if_control(const cobra_host *host,
                                              const cobra_mapping *mapping) {
    struct shmid_ds status;
    if (strcmp(mapping->path, "/SYSV00000000 (deleted)") != 0 ||
        shmctl((int)mapping->inode, IPC_STAT, &status) ||
        status.shm_segsz != sizeof(cobra_control_block) || status.shm_cpid != host->pid ||
        status.shm_perm.cuid != geteuid())
        return NULL;
    cobra_control_block *control = shmat((int)mapping->inode, NULL, 0);
    return control == (void *)-1 ? NULL : control;
}

/* The entries of a process that may not be traced belong to root. */
static bool is_ours(const cobra_host *host) {
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "task/%d/maps", cobra_proc_live_thread(host->proc));
    return !fstatat(host->proc, path, &status, 0) && status.st_uid == geteuid();
}

static bool await_agent(cobra_host *host) {
    while (__atomic_load_n(&host->control->magic, __ATOMIC_ACQUIRE) != COBRA_CONTROL_MAGIC) {
        if (host->control->magic || !cobra_proc_live_thread(host->proc))
            return false;
        usleep(1000);
    }
    host->agent = host->control->agent;
    return true;
}

bool cobra_host_open(cobra_host *host, pid_t pid, cobra_error *error) {
    *host = (cobra_host){.pid = pid, .proc = cobra_proc_open(pid)};
    if (host->proc < 0 || !cobra_proc_live_thread(host->proc))
        return cobra_fail(error, "no such process: %d has ended, or never ran", pid);
    return is_ours(host) || cobra_fail(error,
                                       "process %d is not yours, or is set-user-ID; run this "
                                       "command as the user who owns it",
                                       pid);
}

bool cobra_host_attach(cobra_host *host, cobra_error *error) {
    cobra_maps maps = cobra_maps_open(host->proc);
    for (cobra_mapping next; !host->control && cobra_maps_next(&maps, &next);)
        host->control = attach_if_control(host, &next);
    cobra_maps_close(&maps);
    return (host->control && await_agent(host)) ||
           cobra_fail(error,
                      "process %d is not adaptive; compile and link it with -O2 -fcobra-adaptive "
                      "and without -static, and run it without COBRA_MONITOR=0 or "
                      "COBRA_CODE_VERSION=base",
                      host->pid);
}

void cobra_host_close(cobra_host *host) {
    if (host->control)
        shmdt(host->control);
    if (host->proc >= 0)
        close(host->proc);
}

bool cobra_host_is_there(const cobra_host *host) {
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "task/%d", host->agent);
    return !fstatat(host->proc, path, &status, 0) && status.st_uid == geteuid();
}

static bool await_answer(cobra_host *host, cobra_error *error) {
    cobra_control_block *control = host->control;
    for (unsigned seen; (seen = atomic_load(&control->answered)) != atomic_load(&control->asked);) {
        cobra_await_change(&control->answered, seen, PATIENCE_MS);
        if (atomic_load(&control->answered) == seen && !cobra_host_is_there(host))
            return cobra_fail(error, "process %d has ended", host->pid);
    }
    return true;
}

bool cobra_host_ask(cobra_host *host, cobra_request request, cobra_error *error) {
    cobra_control_block *control = host->control;
    /* The lock's last holder may have died waiting. */
    if (!await_answer(host, error))
        return false;
    control->request = request;
    cobra_announce(&control->asked, atomic_load(&control->asked) + 1);
    return await_answer(host, error) &&
           (!control->problem[0] ||
            cobra_fail(error, "process %d refused a request: %.*s", host->pid,
                       (int)sizeof control->problem, control->problem));
}

bool cobra_host_copy(cobra_host *host, cobra_request_kind kind, uint64_t token, uint64_t address,
                     void *words, size_t size, cobra_error *error) {
    if (!await_answer(host, error))
        return false;
    for (size_t done = 0, part; done < size; done += part) {
        part =
            size - done < sizeof host->control->words ? size - done : sizeof host->control->words;
        if (kind == COBRA_ASK_GATHER)
            memcpy(host->control->words, (char *)words + done, part);
        cobra_request request = {kind, .token = token, .address = address + done,
                                 .size = part / sizeof(uint64_t)};
        if (!cobra_host_ask(host, request, error))
            return false;
        memcpy((char *)words + done, host->control->words, part);
    }
    return true;
}
