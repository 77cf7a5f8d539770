#include "cobra-opt/top/target.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/live_thread.h"

#define DELETED_MARK " (deleted)"

static FILE *as_stream(int descriptor) {
    return descriptor < 0 ? NULL : fdopen(descriptor, "r");
}

static void read_command(cobra_target *self) {
    FILE *file = as_stream(openat(self->proc, "comm", O_RDONLY | O_CLOEXEC));
    if (!file)
        return;
    if (fgets(self->command, sizeof self->command, file))
        self->command[strcspn(self->command, "\n")] = '\0';
    fclose(file);
}

bool cobra_target_has_ended(const cobra_target *target) {
    return !cobra_proc_live_thread(target->proc);
}

static bool fail_gone(const cobra_target *self, cobra_error *error) {
    return cobra_fail(error, "no such process: %d is gone, or never ran", self->pid);
}

static bool fail_not_yours(const cobra_target *self, cobra_error *error) {
    return cobra_fail(error, "process %d is not yours; run 'cobra-opt top' as the user who owns it",
                      self->pid);
}

/* Takes the file of one line of maps, if it is a block in the first folder that has any. */
static bool take_mapping(cobra_target *self, char *line, bool *is_deleted) {
    line[strcspn(line, "\n")] = '\0';
    char *path = strchr(line, '/'), *name = strrchr(line, '/');
    if (!path)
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
    if (cobra_target_has_ended(self))
        return fail_gone(self, error);
    if (is_deleted)
        return cobra_fail(error, "the profile of process %d was deleted; restart it to watch it",
                          self->pid);
    return cobra_fail(error,
                      "process %d is not instrumented, or cannot write its profile; build it with "
                      "-fcobra-generate or -fcobra-adaptive",
                      self->pid);
}

bool cobra_target_scan(cobra_target *target, cobra_error *error) {
    FILE *maps = as_stream(cobra_proc_open_entry(target->proc, "maps", O_RDONLY));
    if (!maps)
        return errno == EACCES ? fail_not_yours(target, error) : fail_gone(target, error);
    free(target->blocks.names);
    target->blocks = (cobra_block_choice){.pid = (uint32_t)target->pid};
    char *line = NULL;
    size_t room = 0;
    bool ok = true, is_deleted = false;
    while (ok && getline(&line, &room, maps) > 0)
        ok = take_mapping(target, line, &is_deleted) || cobra_out_of_memory(error);
    free(line);
    fclose(maps);
    bool is_relinkable = target->host.board && cobra_host_is_there(&target->host);
    return ok &&
           (target->blocks.size || is_relinkable || fail_no_blocks(target, is_deleted, error));
}

bool cobra_target_open(cobra_target *target, pid_t pid, cobra_error *error) {
    *target = (cobra_target){.pid = pid, .proc = cobra_proc_open(pid)};
    cobra_host_open(&target->host, pid, error);
    struct stat status;
    if (target->proc < 0 || fstat(target->proc, &status) || cobra_target_has_ended(target))
        return fail_gone(target, error);
    if (status.st_uid != geteuid())
        return fail_not_yours(target, error);
    read_command(target);
    return cobra_target_scan(target, error);
}

void cobra_target_close(cobra_target *target) {
    if (target->proc >= 0)
        close(target->proc);
    cobra_host_close(&target->host);
    free(target->folder);
    free(target->blocks.names);
}
