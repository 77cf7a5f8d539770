#include "perf/stream.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void close_event(const cobra_stream *stream) {
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    if (stream->leader >= 0)
        close(stream->leader);
}

/* Gives 0, or the kernel's errno. Either way the caller closes the event. */
static int open_event(cobra_stream *stream, const cobra_event *event, pid_t tid) {
    struct perf_event_attr leader = cobra_user_mode_attr(event->attr.type, event->leader);
    *stream = (cobra_stream){*event, .descriptor = -1, .leader = -1};
    if (event->leader && (stream->leader = cobra_perf_event_open(&leader, tid, -1)) < 0)
        return errno;
    stream->descriptor = cobra_perf_event_open(&event->attr, tid, stream->leader);
    return stream->descriptor < 0 ? errno : 0;
}

bool cobra_stream_open(cobra_stream *stream, const cobra_event *event, pid_t tid, size_t pages) {
    int refusal = open_event(stream, event, tid);
    if (!refusal && cobra_ring_map(&stream->ring, stream->descriptor, pages))
        return true;
    close_event(stream);
    errno = refusal ? refusal : ENOMEM;
    return false;
}

void cobra_stream_close(cobra_stream *stream) {
    if (stream->ring.control)
        close_event(stream);
    cobra_ring_unmap(&stream->ring);
}

bool cobra_stream_next(cobra_stream *stream, cobra_perf_record *record) {
    static cobra_raw_record raw;
    while (stream->ring.control && cobra_ring_take(&stream->ring, &raw))
        if (cobra_perf_decode(&stream->event.attr, raw.bytes, raw.size, record))
            return true;
    return false;
}

void cobra_stream_set_period(cobra_stream *stream, uint64_t period) {
    if (!ioctl(stream->descriptor, PERF_EVENT_IOC_PERIOD, &period))
        stream->event.attr.sample_period = period;
}

int cobra_event_try(const cobra_event *event) {
    cobra_stream stream;
    int refusal = open_event(&stream, event, 0);
    close_event(&stream);
    return refusal;
}
