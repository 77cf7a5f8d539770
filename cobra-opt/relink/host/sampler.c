#include "cobra-opt/relink/host/sampler.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf/events.h"

/* In nanoseconds; not round, so that they do not keep step with the host's timers. */
enum { BRISK_PERIOD = 733003, CALM_PERIOD = 2939003 };

enum { RING_PAGES = 2 };

static uint64_t period_of(const cobra_sampler *sampler) {
    return sampler->is_brisk ? BRISK_PERIOD : CALM_PERIOD;
}

static struct perf_event_attr clock_event(uint64_t period) {
    struct perf_event_attr attr = cobra_clock_event(period).attr;
    attr.mmap = attr.mmap2 = 0;
    attr.read_format = 0;
    return attr;
}

static uint64_t time_of(const cobra_sampled_thread *thread) {
    uint64_t time = 0;
    return read(thread->event, &time, sizeof time) == sizeof time ? time : 0;
}

static void drop(cobra_sampler *sampler, cobra_sampled_thread *thread) {
    sampler->departed_ns += time_of(thread);
    cobra_ring_unmap(&thread->ring);
    close(thread->event);
    *thread = sampler->threads[--sampler->count];
}

/* Returns 0, or why the thread is not sampled. */
static int follow(cobra_sampler *sampler, pid_t tid) {
    for (size_t i = 0; i < sampler->count; i++) {
        if (sampler->threads[i].tid == tid) {
            sampler->threads[i].is_alive = true;
            return 0;
        }
    }
    if (sampler->count == COBRA_MOST_SAMPLED_THREADS)
        return 0;
    struct perf_event_attr attr = clock_event(period_of(sampler));
    cobra_sampled_thread thread = {tid, cobra_perf_event_open(&attr, tid, -1), .is_alive = true};
    if (thread.event < 0)
        return errno == ESRCH ? 0 : errno;
    if (!cobra_ring_map(&thread.ring, thread.event, RING_PAGES)) {
        close(thread.event);
        return ENOMEM;
    }
    sampler->threads[sampler->count++] = thread;
    return 0;
}

bool cobra_sampler_scan(cobra_sampler *sampler, const cobra_host *host, cobra_error *error) {
    int descriptor = openat(host->proc, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC), refusal = 0;
    DIR *tasks = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!tasks)
        return cobra_fail(error, "process %d has ended", host->pid);
    for (size_t i = 0; i < sampler->count; i++)
        sampler->threads[i].is_alive = false;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        int result = tid && tid != host->agent ? follow(sampler, tid) : 0;
        refusal = result ? result : refusal;
    }
    closedir(tasks);
    for (size_t i = sampler->count; i--;)
        if (!sampler->threads[i].is_alive)
            drop(sampler, &sampler->threads[i]);
    return sampler->count || !refusal ||
           cobra_fail(error,
                      "cannot sample process %d: perf_event_open: %s; 'cobra-opt doctor' says what "
                      "to change",
                      host->pid, strerror(refusal));
}

void cobra_sampler_close(cobra_sampler *sampler) {
    while (sampler->count)
        drop(sampler, &sampler->threads[0]);
}

void cobra_sampler_set_brisk(cobra_sampler *sampler, bool is_brisk) {
    if (sampler->is_brisk == is_brisk)
        return;
    sampler->is_brisk = is_brisk;
    uint64_t period = period_of(sampler);
    for (size_t i = 0; i < sampler->count; i++)
        ioctl(sampler->threads[i].event, PERF_EVENT_IOC_PERIOD, &period);
}

void cobra_sampler_drain(cobra_sampler *sampler, void (*take)(void *context, uint64_t address),
                         void *context) {
    struct perf_event_attr attr = clock_event(period_of(sampler));
    cobra_raw_record raw;
    cobra_perf_record record;
    for (size_t i = 0; i < sampler->count; i++)
        while (cobra_ring_take(&sampler->threads[i].ring, &raw))
            if (cobra_perf_decode(&attr, raw.bytes, raw.size, &record) &&
                record.kind == COBRA_PERF_SAMPLE)
                take(context, record.sample.ip);
}

uint64_t cobra_sampler_time_ns(const cobra_sampler *sampler) {
    uint64_t sum = sampler->departed_ns;
    for (size_t i = 0; i < sampler->count; i++)
        sum += time_of(&sampler->threads[i]);
    return sum;
}
