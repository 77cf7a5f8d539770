/* Each of a thread's events has a small ring of its own: older kernels cannot make a hardware event
 * share the clock's. */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>

#include "monitor/contexts/tracer.h"
#include "monitor/sampling/process.h"
#include "perf/quota.h"
#include "support/clock.h"

/* In nanoseconds. An interrupt can cost 20 microseconds in a virtual machine, so this takes 1%. It
 * is not round, so that it does not keep step with the host's own timers. */
#define FIRST_PERIOD UINT64_C(2018003)

/* The period doubles after half a second of the thread's time, and after two seconds. */
enum { FIRST_SLOWING = 500000000, AGE_FACTOR = 4, MOST_SLOWING = 4 };

/* Two seconds of the clock's samples. */
enum { RING_PAGES = 4 };

/* Their rings lock 5 MB, which the usual limit allows. An event may take two descriptors. */
enum { MOST_OPEN_EVENTS = 256, DESCRIPTORS_AN_EVENT = 8 };

typedef struct {
    const cobra_event *event;
    struct perf_event_attr attr; /* as it is now */
    cobra_open_event opened;
    cobra_ring ring;
} stream;

struct cobra_thread_sampler {
    cobra_reservation reservation; /* first, so that a reservation leads to its thread */
    cobra_process_sampler *process;
    pid_t tid;
    cobra_event clock;
    cobra_tracer *tracer;       /* or NULL */
    uint64_t age, next_slowing; /* in nanoseconds of clock samples */
    uint64_t last_attempt;      /* to get a reservation, in seconds */
    size_t stream_count;
    stream streams[]; /* the clock's is first */
};

static cobra_quota *shared_quota(void) {
    static cobra_quota quota;
    static bool is_set_up;
    struct rlimit limit;
    if (!is_set_up && !getrlimit(RLIMIT_NOFILE, &limit)) {
        rlim_t share = limit.rlim_cur / DESCRIPTORS_AN_EVENT;
        quota.free_events = share < MOST_OPEN_EVENTS ? share : MOST_OPEN_EVENTS;
        is_set_up = true;
    }
    return &quota;
}

static uint64_t seconds_now(void) {
    return cobra_clock_ns(CLOCK_MONOTONIC_COARSE) / COBRA_NS_PER_SECOND;
}

/* Sets errno on failure. */
static bool open_stream(cobra_thread_sampler *sampler, const cobra_event *event) {
    stream *s = &sampler->streams[sampler->stream_count];
    cobra_event asked = *event;
    size_t pages =
        sampler->tracer ? cobra_tracer_widen(sampler->tracer, &asked.attr, RING_PAGES) : RING_PAGES;
    s->event = event;
    s->attr = asked.attr;
    if (!cobra_event_open(&asked, sampler->tid, &s->opened))
        return false;
    if (!cobra_ring_map(&s->ring, s->opened.descriptor, pages)) {
        cobra_event_close(&s->opened);
        errno = ENOMEM;
        return false;
    }
    sampler->stream_count++;
    return true;
}

static void stop(cobra_thread_sampler *sampler) {
    while (sampler->stream_count) {
        stream *s = &sampler->streams[--sampler->stream_count];
        cobra_ring_unmap(&s->ring);
        cobra_event_close(&s->opened);
    }
    if (sampler->tracer)
        cobra_tracer_stop(sampler->tracer);
    cobra_quota_release(shared_quota(), &sampler->reservation);
}

static void make_room(uint64_t now) {
    cobra_thread_sampler *idle = (cobra_thread_sampler *)cobra_quota_idle(shared_quota(), now);
    if (idle && cobra_ring_is_empty(&idle->streams[0].ring))
        stop(idle);
    else if (idle)
        cobra_quota_touch(shared_quota(), &idle->reservation, now);
}

/* False if the kernel refuses for good. For want of room, the thread only waits. */
static bool start(cobra_thread_sampler *sampler) {
    uint64_t now = sampler->last_attempt = seconds_now();
    if (sampler->reservation.events > shared_quota()->free_events)
        make_room(now);
    if (!cobra_quota_reserve(shared_quota(), &sampler->reservation, now))
        return true;
    if (sampler->tracer)
        cobra_tracer_start(sampler->tracer, sampler->clock.attr.sample_period);
    if (!open_stream(sampler, &sampler->clock)) {
        bool may_pass = errno == ENOMEM || errno == EMFILE;
        stop(sampler);
        if (may_pass)
            make_room(now);
        return may_pass;
    }
    for (size_t i = 0; i < sampler->process->choice.count; i++)
        open_stream(sampler, &sampler->process->choice.events[i]);
    return true;
}

cobra_thread_sampler *cobra_thread_sampler_new(cobra_process_sampler *process, pid_t tid) {
    size_t events = 1 + process->choice.count;
    cobra_thread_sampler *sampler = calloc(1, sizeof *sampler + events * sizeof(stream));
    if (!sampler)
        return NULL;
    sampler->reservation.events = events;
    sampler->process = process;
    sampler->tid = tid;
    sampler->clock = cobra_clock_event(FIRST_PERIOD);
    sampler->next_slowing = FIRST_SLOWING;
    if (start(sampler))
        return sampler;
    free(sampler);
    return NULL;
}

void cobra_thread_sampler_free(cobra_thread_sampler *sampler) {
    if (!sampler)
        return;
    cobra_watcher_cancel(&sampler->process->watcher, sampler->tid);
    stop(sampler);
    cobra_tracer_free(sampler->tracer);
    free(sampler);
}

void cobra_thread_sampler_trace(cobra_thread_sampler *sampler, cobra_contexts *contexts,
                                uint32_t number, int schedstat, cobra_facts *facts) {
    cobra_process_sampler *process = sampler->process;
    if (process->wants_contexts && !sampler->tracer &&
        (sampler->tracer =
             cobra_tracer_new(contexts, &process->all_code, process->pid, sampler->tid, number))) {
        stop(sampler);
        sampler->reservation.events++; /* for its full-stack samples */
        start(sampler);
    }
    if (sampler->tracer)
        cobra_tracer_poll(sampler->tracer, schedstat, facts);
}

static bool drain_stream(cobra_thread_sampler *sampler, stream *s, cobra_facts *facts,
                         cobra_error *error) {
    cobra_process_sampler *process = sampler->process;
    cobra_raw_record raw;
    cobra_perf_record record;
    while (cobra_ring_take(&s->ring, &raw)) {
        if (!cobra_perf_decode(&s->attr, raw.bytes, raw.size, &record))
            continue;
        if (record.kind == COBRA_PERF_MAPPING)
            cobra_code_map_add_live(&process->code, process->pid, &record.mapping);
        if (record.kind == COBRA_PERF_SAMPLE && s->event == &sampler->clock)
            sampler->age += record.sample.period;
        if (!cobra_attribute(&process->attribution, &process->code, s->event, &record, facts,
                             error))
            return false;
        if (sampler->tracer &&
            !cobra_tracer_take(sampler->tracer, &record, process->attribution.cost, facts, error))
            return false;
    }
    return true;
}

/* The ring has just been emptied, so every later sample has the new period. */
static void slow_down(cobra_thread_sampler *sampler) {
    uint64_t period = 2 * sampler->clock.attr.sample_period;
    if (sampler->age < sampler->next_slowing || period > MOST_SLOWING * FIRST_PERIOD)
        return;
    sampler->next_slowing *= AGE_FACTOR;
    if (!ioctl(sampler->streams[0].opened.descriptor, PERF_EVENT_IOC_PERIOD, &period))
        sampler->clock.attr.sample_period = sampler->streams[0].attr.sample_period = period;
}

bool cobra_thread_sampler_drain(cobra_thread_sampler *sampler, cobra_facts *facts,
                                cobra_error *error) {
    cobra_watcher *watcher = &sampler->process->watcher;
    if (!sampler->stream_count && sampler->last_attempt != seconds_now())
        start(sampler);
    if (sampler->tracer)
        cobra_tracer_learn(sampler->tracer, sampler->clock.attr.sample_period);
    uint64_t former_age = sampler->age;
    for (size_t i = 0; i < sampler->stream_count; i++)
        if (!drain_stream(sampler, &sampler->streams[i], facts, error))
            return false;
    if (sampler->age != former_age) {
        watcher->age += sampler->age - former_age;
        cobra_quota_touch(shared_quota(), &sampler->reservation, seconds_now());
        slow_down(sampler);
    }
    return cobra_watcher_drain(watcher, sampler->tid, facts, error);
}

bool cobra_thread_sampler_wants_watch(const cobra_thread_sampler *sampler) {
    return cobra_watcher_is_due(&sampler->process->watcher);
}

void cobra_thread_sampler_watch(cobra_thread_sampler *sampler, const cobra_hot_counter *counters,
                                size_t count) {
    cobra_watcher_start(&sampler->process->watcher, sampler->tid, counters, count);
}
