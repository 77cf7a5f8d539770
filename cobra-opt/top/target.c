#include "cobra-opt/top/target.h"

#include <argz.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/mappings.h"
#include "support/live_thread.h"

#define DELETED_MARK " (deleted)"

/* Takes a mapped file, if it is a block in the first folder that has any. */
static bool take_mapping(cobra_target *self, char *path, bool *is_deleted) {
    char *name = strrchr(path, '/');
    if (!name)
        return true;
    *name++ = '\0';
    char *mark = strstr(name, DELETED_MARK);
    if (mark)
        *mark = '\0';
    if (!cobra_is_block_name(name))
        return true;
    *is_deleted |= mark != NULL;
    if (mark)
        return true;
    const char *folder = *path ? path : "/";
    if (!self->folder)
        self->folder = xstrdup(folder);
    return strcmp(self->folder, folder) != 0 ||
           !argz_add(&self->blocks.names, &self->blocks.size, name);
}

static bool fail_no_blocks(const cobra_target *self, bool is_deleted, cobra_error *error) {
    if (!cobra_proc_live_thread(self->host.proc))
        return cobra_fail(error, "process %d has ended", self->host.pid);
    if (is_deleted)
        return cobra_fail(
            error, "the profile folder of process %d was deleted; restart the process to watch it",
            self->host.pid);
    return cobra_fail(error,
                      "process %d is not instrumented, or cannot write its profile; build it with "
                      "-fcobra-generate or -fcobra-adaptive",
                      self->host.pid);
}

bool cobra_target_scan(cobra_target *target, cobra_error *error) {
    free(target->blocks.names);
    target->blocks = (cobra_block_choice){.pid = (uint32_t)target->host.pid};
    bool ok = true, is_deleted = false;
    cobra_maps maps = cobra_maps_open(target->host.proc);
    for (cobra_mapping next; ok && cobra_maps_next(&maps, &next);) {
        char *path = xstrdup(next.path);
        ok = take_mapping(target, path, &is_deleted) || cobra_out_of_memory(error);
        free(path);
    }
    cobra_maps_close(&maps);
    bool is_relinkable = target->host.control && cobra_host_is_there(&target->host);
    return ok &&
           (target->blocks.size || is_relinkable || fail_no_blocks(target, is_deleted, error));
}

bool cobra_target_open(cobra_target *target, pid_t pid, cobra_error *error) {
    *target = (cobra_target){.command = cobra_first_line_at("/proc/%d/comm", pid)};
    if (!cobra_host_open(&target->host, pid, error))
        return false;
    cobra_host_attach(&target->host, error);
    return cobra_target_scan(target, error);
}

void cobra_target_close(cobra_target *target) {
    cobra_host_close(&target->host);
    free(target->folder);
    free(target->blocks.names);
}
