#include "perf/events.h"

#include <linux/hw_breakpoint.h>
#include <sys/syscall.h>
#include <unistd.h>

int cobra_perf_event_open(const struct perf_event_attr *attr, pid_t tid, int group) {
    struct perf_event_attr copy = *attr; /* the kernel may write to it */
    return (int)syscall(SYS_perf_event_open, &copy, tid, -1, group, PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr cobra_user_mode_attr(uint32_t type, uint64_t config) {
    return (struct perf_event_attr){
        .type = type,
        .size = sizeof(struct perf_event_attr),
        .config = config,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

cobra_event cobra_clock_event(uint64_t period) {
    cobra_event clock = {.name = "cpu-clock", .measures = COBRA_MEASURES_TIME};
    clock.attr = cobra_user_mode_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    clock.attr.sample_period = period;
    clock.attr.sample_type = PERF_SAMPLE_IP;
    return clock;
}

/* The general ones, as <asm/perf_regs.h> numbers them. */
#if defined(__x86_64__)
#define GENERAL_REGISTERS 0xff00ff
#else
#define GENERAL_REGISTERS 0x7fffffff
#endif

cobra_event cobra_watchpoint_event(uint64_t address, bool with_registers) {
    cobra_event watchpoint = {.name = "watchpoint"};
    watchpoint.attr = cobra_user_mode_attr(PERF_TYPE_BREAKPOINT, 0);
    watchpoint.attr.bp_type = HW_BREAKPOINT_W;
    watchpoint.attr.bp_addr = address;
    watchpoint.attr.bp_len = HW_BREAKPOINT_LEN_8;
    watchpoint.attr.sample_period = 1;
    watchpoint.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
    watchpoint.attr.disabled = 1;
    if (with_registers) {
        watchpoint.attr.sample_type |= PERF_SAMPLE_REGS_USER;
        watchpoint.attr.sample_regs_user = GENERAL_REGISTERS;
    }
    return watchpoint;
}

/* Event and unit mask, the same from Sandy Bridge on. */
enum { INTEL_LOAD_LATENCY = 0x1cd, INTEL_L3_MISS = 0x20d1, INTEL_SNOOP_HIT_MODIFIED = 0x4d2 };

static bool is_data_cache_miss(uint32_t config) {
    unsigned cache = config & 0xff, result = config >> 16;
    return result == PERF_COUNT_HW_CACHE_RESULT_MISS &&
           (cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_L1D);
}

unsigned cobra_event_measures(const struct perf_event_attr *attr, bool is_intel) {
    uint32_t generic = (uint32_t)attr->config; /* the upper half names a type of core */
    switch (attr->type) {
    case PERF_TYPE_SOFTWARE:
        return generic == PERF_COUNT_SW_CPU_CLOCK || generic == PERF_COUNT_SW_TASK_CLOCK
                   ? COBRA_MEASURES_TIME
                   : 0;
    case PERF_TYPE_HARDWARE:
        if (generic == PERF_COUNT_HW_CPU_CYCLES || generic == PERF_COUNT_HW_REF_CPU_CYCLES)
            return COBRA_MEASURES_TIME;
        return generic == PERF_COUNT_HW_CACHE_MISSES ? COBRA_MEASURES_MISSES : 0;
    case PERF_TYPE_HW_CACHE:
        return is_data_cache_miss(generic) ? COBRA_MEASURES_MISSES : 0;
    case PERF_TYPE_TRACEPOINT:
    case PERF_TYPE_BREAKPOINT:
        return 0;
    default:
        break;
    }
    uint16_t raw = is_intel ? (uint16_t)attr->config : 0;
    return raw == INTEL_LOAD_LATENCY         ? COBRA_MEASURES_MEMORY
           : raw == INTEL_L3_MISS            ? COBRA_MEASURES_MISSES
           : raw == INTEL_SNOOP_HIT_MODIFIED ? COBRA_MEASURES_COHERENCE
                                             : 0;
}

void cobra_share_out_measures(cobra_event *events, size_t count) {
    unsigned dedicated = 0;
    for (size_t i = 0; i < count; i++)
        if (!(events[i].measures & COBRA_MEASURES_LATENCY))
            dedicated |= events[i].measures;
    for (size_t i = 0; i < count; i++)
        if (events[i].measures & COBRA_MEASURES_LATENCY)
            events[i].measures &= ~dedicated;
}
