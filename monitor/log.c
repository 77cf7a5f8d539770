#include "monitor/log.h"

#include <fcntl.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/live_thread.h"

/* The file is not kept open, so that it can be rotated, and so that a pipe ends with its host. */
static int open_log(const cobra_run *run) {
    const int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int stream = !strcmp(run->log, "/dev/stdout")   ? STDOUT_FILENO
                 : !strcmp(run->log, "/dev/stderr") ? STDERR_FILENO
                                                    : -1;
    if (stream < 0)
        return open(run->log, flags | O_CREAT, DEFFILEMODE);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", cobra_live_thread((pid_t)run->pid), stream);
    return open(path, flags);
}

/* One write, so that lines of several writers do not mix. */
void cobra_log_event(const cobra_run *run, json_object *event) {
    const char *text = json_object_to_json_string_ext(event, JSON_C_TO_STRING_PLAIN |
                                                                 JSON_C_TO_STRING_NOSLASHESCAPE);
    int file = text ? open_log(run) : -1;
    if (file >= 0) {
        struct iovec line[] = {{(char *)text, strlen(text)}, {"\n", 1}};
        ssize_t written = writev(file, line, sizeof line / sizeof *line);
        (void)written; /* the monitor has nobody to tell */
        close(file);
    }
    json_object_put(event);
}

json_object *cobra_log_event_new(const cobra_run *run, const char *kind, uint64_t time_ns) {
    json_object *event = json_object_new_object();
    if (!event)
        return NULL;
    uint64_t time_ms = time_ns > run->start_ns ? (time_ns - run->start_ns) / COBRA_NS_PER_MS : 0;
    json_object_object_add(event, "event", json_object_new_string(kind));
    json_object_object_add(event, "pid", json_object_new_uint64(run->pid));
    json_object_object_add(event, "time_ms", json_object_new_uint64(time_ms));
    return event;
}

void cobra_log_phase(const cobra_run *run, uint64_t time_ns, uint32_t phase, const char *name) {
    json_object *event = run->log[0] ? cobra_log_event_new(run, "phase", time_ns) : NULL;
    if (!event)
        return;
    json_object_object_add(event, "phase", json_object_new_uint64(phase));
    /* JSON holds only UTF-8, which is the monitor's locale. */
    if (name[0] && mbstowcs(NULL, name, 0) != (size_t)-1)
        json_object_object_add(event, "name", json_object_new_string(name));
    cobra_log_event(run, event);
}
