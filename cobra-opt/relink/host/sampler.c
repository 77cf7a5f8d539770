#include "cobra-opt/relink/host/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RING_PAGES = 2 };

static uint64_t time_of(const cobra_sampled_thread *thread) {
    uint64_t time = 0;
    return read(thread->streams->descriptor, &time, sizeof time) == sizeof time ? time : 0;
}

static void drop(cobra_sampler *sampler, cobra_sampled_thread *thread) {
    sampler->departed_ns += thread->stream_count ? time_of(thread) : 0;
    cobra_thread_set_remove(&sampler->set, thread);
    free(thread);
}

/* Returns 0, or why the kernel does not let the thread be sampled. */
static int follow(cobra_sampler *sampler, pid_t tid) {
    cobra_sampled_thread *thread = sampler->set.threads;
    while (thread && thread->tid != tid)
        thread = thread->next;
    if (thread) {
        cobra_thread_set_touch(&sampler->set, thread, sampler->scans);
        return 0;
    }
    thread = xmalloc(sizeof *thread);
    *thread = (cobra_sampled_thread){.tid = tid, .most_streams = 1};
    cobra_event clock = cobra_clock_event(sampler->period);
    bool has_room = cobra_thread_set_add(&sampler->set, thread, sampler->scans);
    if (has_room && cobra_sampled_thread_open(thread, &clock, RING_PAGES))
        return 0;
    int refusal = has_room && errno != ESRCH ? errno : 0;
    drop(sampler, thread);
    return refusal;
}

bool cobra_sampler_scan(cobra_sampler *sampler, const cobra_host *host, cobra_error *error) {
    int descriptor = openat(host->proc, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC), refusal = 0;
    DIR *tasks = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!tasks)
        return cobra_fail(error, "process %d has ended", host->pid);
    sampler->scans++;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        int result = tid && tid != host->agent ? follow(sampler, tid) : 0;
        refusal = result ? result : refusal;
    }
    closedir(tasks);
    while (sampler->set.threads && sampler->set.threads->last_use != sampler->scans)
        drop(sampler, sampler->set.threads);
    return sampler->set.threads || !refusal ||
           cobra_fail(error,
                      "cannot sample process %d: perf_event_open: %s; 'cobra-opt doctor' says what "
                      "to change",
                      host->pid, strerror(refusal));
}

void cobra_sampler_close(cobra_sampler *sampler) {
    while (sampler->set.threads)
        drop(sampler, sampler->set.threads);
}

void cobra_sampler_set_period(cobra_sampler *sampler, uint64_t period) {
    if (sampler->period == period)
        return;
    sampler->period = period;
    for (cobra_sampled_thread *thread = sampler->set.threads; thread; thread = thread->next)
        cobra_stream_set_period(thread->streams, period);
}

uint64_t cobra_sampler_time_ns(const cobra_sampler *sampler) {
    uint64_t sum = sampler->departed_ns;
    for (const cobra_sampled_thread *thread = sampler->set.threads; thread; thread = thread->next)
        sum += time_of(thread);
    return sum;
}
