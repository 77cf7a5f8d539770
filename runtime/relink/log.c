#include <fcntl.h>
#include <stdlib.h>

#include "runtime/core/launch.h"
#include "runtime/relink/agent.h"

bool cobra_wants_relinking(void) {
    const char *value = secure_getenv("COBRA_ADAPT");
    return value && cobra_text_equal(value, "1");
}

void cobra_log_no_relinking(const char *why) {
    static char path_room[PATH_MAX], line_room[512];
    const cobra_process *process = cobra_process_get();
    cobra_text path = cobra_text_in(path_room, sizeof path_room);
    if (!cobra_wants_relinking() || !process->log ||
        !cobra_add_absolute(&path, process, process->log))
        return;
    cobra_text line = cobra_text_in(line_room, sizeof line_room);
    cobra_text_add(&line, "{\"event\":\"error\",\"pid\":");
    cobra_text_add_number(&line, (uint64_t)COBRA_OS(SYS_getpid));
    cobra_text_add(&line, ",\"time_ms\":0,\"reason\":\"");
    cobra_text_add(&line, why);
    cobra_text_add(&line, "\"}\n");
    long file =
        COBRA_OS(SYS_openat, AT_FDCWD, path.start,
                 O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
    if (file < 0)
        return;
    COBRA_OS(SYS_write, file, line.start, line.length);
    COBRA_OS(SYS_close, file);
}
