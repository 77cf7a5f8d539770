#include "runtime/versions/log.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "runtime/core/os.h"
#include "runtime/core/text.h"
#include "support/clock.h"

/* The plugin cuts a region's name to fit. */
#define LONGEST_LINE 512

static char log_path[PATH_MAX];
static int stream; /* in place of a path: the program's standard output or error */
static cobra_file_id stream_file;
static uint64_t start_ms;

static uint64_t now_ms(void) {
    return cobra_os_clock_ns(CLOCK_MONOTONIC) / COBRA_NS_PER_MS;
}

void cobra_switch_log_open(const char *path) {
    start_ms = now_ms();
    if (cobra_text_equal(path, "/dev/stdout") || cobra_text_equal(path, "/dev/stderr")) {
        stream = cobra_text_equal(path, "/dev/stdout") ? STDOUT_FILENO : STDERR_FILENO;
        stream_file = cobra_os_file_id(stream, "");
        return;
    }
    cobra_text text = cobra_text_in(log_path, sizeof log_path);
    if (path[0] != '/') {
        if (COBRA_OS(SYS_getcwd, log_path, sizeof log_path) <= 0)
            return;
        text.length = cobra_text_length(log_path);
        cobra_text_add_char(&text, '/');
    }
    cobra_text_add(&text, path);
    if (text.overflowed)
        log_path[0] = '\0';
}

/* A closed pipe and a file size limit answer a write with a signal, which is taken back. */
static void write_quietly(int fd, const cobra_text *line) {
    static const struct timespec no_wait;
    const uint64_t broken_pipe = 1U << (SIGPIPE - 1), too_large = 1U << (SIGXFSZ - 1);
    uint64_t both = broken_pipe | too_large, old_mask = 0, pending = 0;
    COBRA_OS(SYS_rt_sigprocmask, SIG_BLOCK, &both, &old_mask, sizeof both);
    COBRA_OS(SYS_rt_sigpending, &pending, sizeof pending);
    long written = COBRA_OS(SYS_write, fd, line->start, line->length);
    uint64_t raised = (written == -EPIPE   ? broken_pipe
                       : written == -EFBIG ? too_large
                                           : 0) &
                      ~pending;
    if (raised)
        COBRA_OS(SYS_rt_sigtimedwait, &raised, NULL, &no_wait, sizeof raised);
    COBRA_OS(SYS_rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
}

static void write_line(const cobra_text *line) {
    if (stream) {
        /* A daemon may have given the number to a file of its own. */
        if (cobra_os_same_file(stream_file, cobra_os_file_id(stream, "")))
            write_quietly(stream, line);
        return;
    }
    int fd = cobra_os_open(AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CREAT);
    if (fd < 0)
        return;
    write_quietly(fd, line);
    COBRA_OS(SYS_close, fd);
}

static void add_field(cobra_text *line, const char *start, uint64_t number) {
    cobra_text_add(line, start);
    cobra_text_add_number(line, number);
}

void cobra_switch_log_add(const char *region, unsigned from, unsigned to) {
    if (!stream && log_path[0] != '/')
        return;
    char buffer[LONGEST_LINE];
    cobra_text line = cobra_text_in(buffer, sizeof buffer);
    add_field(&line, "{\"event\":\"switch\",\"pid\":", (uint64_t)COBRA_OS(SYS_getpid));
    add_field(&line, ",\"thread\":", (uint64_t)COBRA_OS(SYS_gettid));
    add_field(&line, ",\"time_ms\":", now_ms() - start_ms);
    cobra_text_add(&line, ",\"region\":");
    cobra_text_add(&line, region);
    add_field(&line, ",\"from\":", from);
    add_field(&line, ",\"version\":", to);
    cobra_text_add(&line, "}\n");
    if (!line.overflowed)
        write_line(&line);
}
