/* The watchpoints form a group with one ring. When the leader has used up its hits, the kernel
 * disables it, and with it the group. The others have limits too, in case the leader goes cold. */
#include "perf/burst.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* A select's hits hold the registers too. */
enum { RING_PAGES = 2, SELECT_RING_PAGES = 8 };

/* Lets a rare counter have a lucky streak without ending the burst. */
enum { SPARE_HITS = 8 };

static uint32_t hit_limit(const cobra_watched_counter *counters, size_t count, size_t index) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)counters[i].increase;
    uint32_t expected = (uint32_t)(COBRA_BURST_HITS * (double)counters[index].increase / total);
    return index ? expected * 3 / 2 + SPARE_HITS : expected + 1;
}

static bool add_watchpoint(cobra_burst *burst, pid_t tid, uint64_t address, uint32_t limit) {
    cobra_event event = cobra_watchpoint_event(address, burst->select);
    size_t index = burst->counter_count++;
    burst->watchpoints[index].address = address;
    burst->watchpoints[index].hits_left = limit;
    if (!index)
        return cobra_stream_open(&burst->leader, &event, tid,
                                 burst->select ? SELECT_RING_PAGES : RING_PAGES);
    int leader = burst->leader.descriptor;
    int member = burst->watchpoints[index].descriptor =
        cobra_perf_event_open(&event.attr, tid, leader);
    return member >= 0 && !ioctl(member, PERF_EVENT_IOC_SET_OUTPUT, leader) &&
           !ioctl(member, PERF_EVENT_IOC_REFRESH, limit);
}

bool cobra_burst_start(cobra_burst *burst, pid_t tid, const cobra_watched_counter *counters,
                       size_t count) {
    *burst = (cobra_burst){.select = counters->select};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_watchpoint(burst, tid, counters[i].address, hit_limit(counters, count, i));
    ok = ok &&
         !ioctl(burst->leader.descriptor, PERF_EVENT_IOC_REFRESH, burst->watchpoints[0].hits_left);
    if (!ok)
        cobra_burst_stop(burst);
    else if (burst->select)
        burst->select_count = *burst->select;
    return ok;
}

/* The plugin has the new count pass through a register. It is the greatest one in the range, since
 * the old count may be there as well. */
static bool find_register(cobra_cursor registers, uint64_t low, uint64_t high, uint64_t *value) {
    bool is_found = false;
    while (cobra_cursor_left(&registers)) {
        uint64_t next = cobra_take_fixed(&registers, sizeof next);
        if (next >= low && next <= high) {
            *value = low = next;
            is_found = true;
        }
    }
    return is_found;
}

/* A count that leaps was added up in a loop, or in unrolled code, and tells no order. */
static void note_select(cobra_burst *burst, const cobra_sample *sample) {
    uint64_t before = burst->select_count;
    /* The first hit may have come before the count was read. A wider range would let in other
     * registers, such as the count of a select that runs as often. */
    uint64_t slack = burst->follows_select ? 0 : COBRA_BURST_HITS + 1;
    uint64_t least = before > slack ? before - slack : 0;
    if (!find_register(sample->registers, least, before + 1, &burst->select_count)) {
        burst->is_over = true;
        burst->hit_count = 0;
        return;
    }
    if (burst->follows_select)
        burst->hits[burst->hit_count++] = (cobra_hit)(burst->select_count - before);
    burst->follows_select = true;
    burst->is_over = !--burst->watchpoints[0].hits_left;
}

static void note_hit(cobra_burst *burst, const cobra_sample *sample) {
    for (size_t i = 0; i < burst->counter_count; i++) {
        if (burst->watchpoints[i].address != sample->address)
            continue;
        burst->hits[burst->hit_count++] = (cobra_hit)i;
        burst->is_over = !--burst->watchpoints[i].hits_left || burst->hit_count == COBRA_MOST_HITS;
        return;
    }
}

bool cobra_burst_collect(cobra_burst *burst) {
    cobra_perf_record record;
    while (!burst->is_over && cobra_stream_next(&burst->leader, &record)) {
        if (record.kind == COBRA_PERF_SAMPLE)
            (burst->select ? note_select : note_hit)(burst, &record.sample);
        else
            burst->is_over = true; /* hits were lost or throttled */
    }
    return burst->is_over;
}

/* The leader goes last: without it, the others would start again as groups of their own. */
void cobra_burst_stop(cobra_burst *burst) {
    for (; burst->counter_count > 1; burst->counter_count--)
        close(burst->watchpoints[burst->counter_count - 1].descriptor);
    cobra_stream_close(&burst->leader);
}
