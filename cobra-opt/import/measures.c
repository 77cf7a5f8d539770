#include "cobra-opt/import/recording.h"

#include <string.h>

#include "perf/accounting.h"

/* Parts of the names that perf and libpfm4 give to the events of particular processors. */
static const struct {
    const char *part;
    unsigned measures;
} telling_names[] = {
    {"hitm", COBRA_MEASURES_COHERENCE},        {"l3_miss", COBRA_MEASURES_MISSES},
    {"llc_miss", COBRA_MEASURES_MISSES},       {"fills_from_sys", COBRA_MEASURES_MISSES},
    {"cpu_clk_unhalted", COBRA_MEASURES_TIME}, {"cycles_not_in_halt", COBRA_MEASURES_TIME},
};

static unsigned measures_of(const cobra_event *event, bool is_intel) {
    const struct perf_event_attr *attr = &event->attr;
    bool tells_of_loads =
        attr->sample_type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT);
    unsigned measures = cobra_event_measures(attr, is_intel);
    if (measures & COBRA_MEASURES_LATENCY && !tells_of_loads)
        return COBRA_MEASURES_MISSES; /* all that is known is that each load was slow */
    if (measures || attr->type < PERF_TYPE_RAW || attr->type == PERF_TYPE_BREAKPOINT)
        return measures;
    for (size_t i = 0; i < sizeof telling_names / sizeof *telling_names; i++)
        if (strcasestr(event->name, telling_names[i].part))
            return telling_names[i].measures;
    return tells_of_loads ? COBRA_MEASURES_MEMORY : 0;
}

/* On a hybrid processor, one clock is an event for each type of core. */
static bool is_same_clock(const struct perf_event_attr *a, const struct perf_event_attr *b) {
    return (a->type == PERF_TYPE_SOFTWARE) == (b->type == PERF_TYPE_SOFTWARE) &&
           (uint32_t)a->config == (uint32_t)b->config;
}

void cobra_assign_measures(cobra_recording *recording) {
    const cobra_event *clock = NULL;
    for (size_t i = 0; i < recording->event_count; i++) {
        cobra_event *event = &recording->events[i];
        cobra_recognise_accounted(event);
        bool is_stall = event->is_accounted && event->accounted != COBRA_EVENT_CYCLES;
        event->measures = is_stall ? 0 : measures_of(event, recording->is_intel);
        if (event->measures != COBRA_MEASURES_TIME)
            continue;
        if (!clock)
            clock = event;
        else if (!is_same_clock(&clock->attr, &event->attr))
            event->measures = 0;
    }
    cobra_share_out_measures(recording->events, recording->event_count);
}
