#include "perf/choice.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "perf/accounting.h"
#include "perf/stream.h"
#include "support/input_file.h"

/* Samples a second, of each event: three of them cost about as much as the clock does. */
enum { SAMPLE_RATE = 251 };

/* IBS tags operations of every sort, and few of them are loads that miss. */
enum { IBS_SAMPLE_RATE = 3 * SAMPLE_RATE };
enum { IBS_ONLY_L3_MISSES = 1 << 16, IBS_SOFTWARE_FILTER = 1 };

/* In cycles: well over a hit in the second-level cache. */
#define LEAST_LATENCY 30
#define LEAST_LATENCY_TEXT "30"

enum { MOST_PRECISE = 3 };

const cobra_machine cobra_this_machine = {"/sys/bus/event_source/devices", cobra_event_try};

static const char *const hybrid_pmus[] = {"cpu_core", "cpu_atom"};

/* Each processor knows at most one spelling of each. */
static const struct {
    unsigned measures;
    const char *name;
} model_events[] = {
    {COBRA_MEASURES_MISSES, "MEM_LOAD_RETIRED:L3_MISS"},
    {COBRA_MEASURES_MISSES, "MEM_LOAD_UOPS_RETIRED:L3_MISS"},
    {COBRA_MEASURES_MISSES, "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR"},
    {COBRA_MEASURES_MISSES, "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL"},
    {COBRA_MEASURES_MISSES, "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM"},
    {COBRA_MEASURES_COHERENCE, "MEM_LOAD_L3_HIT_RETIRED:XSNP_HITM"},
    {COBRA_MEASURES_COHERENCE, "MEM_LOAD_L3_HIT_RETIRED:XSNP_FWD"},
    {COBRA_MEASURES_COHERENCE, "MEM_LOAD_UOPS_LLC_HIT_RETIRED:XSNP_HITM"},
    {COBRA_MEASURES_MEMORY, "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=" LEAST_LATENCY_TEXT},
    {COBRA_MEASURES_MEMORY, "MEM_TRANS_RETIRED:LATENCY_ABOVE_THRESHOLD:ldlat=" LEAST_LATENCY_TEXT},
};

/* Fills in the choice for one type of core. */
typedef struct {
    const cobra_machine *machine;
    cobra_event_choice *choice;
    const char *pmu;
    uint32_t hybrid_type; /* zero where all cores are alike */
    unsigned wanted;      /* the measures that no event gives yet */
} chooser;

/* What the kernel says of a PMU; empty if it has no such file. */
static cobra_first_line pmu_file(const cobra_machine *machine, const char *pmu, const char *file) {
    return cobra_first_line_at("%s/%s/%s", machine->devices, pmu, file);
}

/* Its number for `perf_event_attr.type`, or zero if there is no such PMU. */
static uint32_t pmu_type(const cobra_machine *machine, const char *pmu) {
    return (uint32_t)strtoul(pmu_file(machine, pmu, "type").text, NULL, 10);
}

/* The raw code of an event that the kernel names, or zero. */
static uint64_t event_code(const chooser *c, const char *file) {
    unsigned event, mask;
    int fields =
        sscanf(pmu_file(c->machine, c->pmu, file).text, "event=%x,umask=%x", &event, &mask);
    return fields == 2 ? mask << 8 | event : 0;
}

static cobra_event new_event(const char *name, uint32_t type, uint64_t config, unsigned measures) {
    cobra_event event = {.attr = cobra_user_mode_attr(type, config), .measures = measures};
    snprintf(event.name, sizeof event.name, "%s", name);
    return event;
}

/* Gives libpfm4's status. */
static int encode(const char *name, unsigned measures, cobra_event *event) {
    *event = new_event(name, 0, 0, measures);
    pfm_perf_encode_arg_t request = {.attr = &event->attr, .size = sizeof request};
    int status = pfm_initialize();
    if (status == PFM_SUCCESS)
        status = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    event->attr.exclude_guest = 0; /* IBS refuses it, and precise events on AMD go through IBS */
    return status;
}

static void ask_for_samples(const chooser *c, cobra_event *event) {
    struct perf_event_attr *attr = &event->attr;
    attr->size = sizeof *attr;
    if (!attr->sample_period) {
        attr->freq = 1;
        attr->sample_freq = SAMPLE_RATE;
    }
    attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR;
    if (attr->freq) /* with a fixed period, this would make a software event fire every time */
        attr->sample_type |= PERF_SAMPLE_PERIOD;
    if (event->measures & COBRA_MEASURES_LATENCY)
        attr->sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    if (!c->hybrid_type) { /* there, time on the other type of core would look like multiplexing */
        attr->sample_type |= PERF_SAMPLE_READ;
        attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    }
    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
        attr->config |= (uint64_t)c->hybrid_type << PERF_PMU_TYPE_SHIFT;
}

/* Chooses the event, as precise as the kernel takes it. Gives 0, or the kernel's errno. */
static int take(chooser *c, cobra_event event, unsigned most_precise, unsigned least_precise) {
    if (c->choice->count == COBRA_MOST_EVENTS)
        return E2BIG;
    ask_for_samples(c, &event);
    event.attr.precise_ip = most_precise;
    int refusal;
    while ((refusal = c->machine->try_event(&event)) && event.attr.precise_ip > least_precise)
        event.attr.precise_ip--;
    if (refusal)
        return refusal;
    c->choice->events[c->choice->count++] = event;
    c->wanted &= ~event.measures;
    return 0;
}

static int take_core_event(chooser *c, cobra_event event) {
    if (!(event.measures & COBRA_MEASURES_LATENCY))
        return take(c, event, MOST_PRECISE, 0);
    /* From Sapphire Rapids on, data sources need a second event. Latency needs precision. */
    event.leader = event_code(c, "events/mem-loads-aux");
    return take(c, event, MOST_PRECISE, 1);
}

static void offer(chooser *c, cobra_event event) {
    event.measures &= c->wanted;
    if (event.measures)
        take_core_event(c, event);
}

/* Without the software filter IBS cannot leave the kernel out, so it then needs privileges. */
static void offer_ibs(chooser *c) {
    uint32_t type = pmu_type(c->machine, "ibs_op");
    if (!type)
        return;
    cobra_event event = new_event("ibs_op", type, 0, COBRA_MEASURES_MEMORY);
    event.attr.freq = 1;
    event.attr.sample_freq = IBS_SAMPLE_RATE;
    event.attr.exclude_hv = 0;
    event.attr.exclude_kernel = *pmu_file(c->machine, "ibs_op", "format/swfilt").text != 0;
    event.attr.config2 = event.attr.exclude_kernel ? IBS_SOFTWARE_FILTER : 0;
    if (*pmu_file(c->machine, "ibs_op", "format/l3missonly").text)
        event.attr.config = IBS_ONLY_L3_MISSES;
    take(c, event, 0, 0);
}

/* For a processor that is newer than libpfm4. */
static void offer_kernel_events(chooser *c) {
    uint64_t code = event_code(c, "events/mem-loads");
    cobra_event loads =
        new_event("mem-loads", pmu_type(c->machine, c->pmu), code, COBRA_MEASURES_MEMORY);
    loads.attr.config1 = LEAST_LATENCY;
    if (code && c->wanted & COBRA_MEASURES_LATENCY)
        offer(c, loads);
    uint64_t last_level = PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 |
                          PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
    offer(c, new_event("LLC-load-misses", PERF_TYPE_HW_CACHE, last_level, COBRA_MEASURES_MISSES));
    offer(c, new_event("cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES,
                       COBRA_MEASURES_MISSES));
}

static void offer_model_events(chooser *c) {
    cobra_event event;
    for (size_t i = 0; i < sizeof model_events / sizeof *model_events; i++) {
        unsigned own = model_events[i].measures == COBRA_MEASURES_MEMORY ? COBRA_MEASURES_LATENCY
                                                                         : model_events[i].measures;
        if (c->wanted & own &&
            encode(model_events[i].name, model_events[i].measures, &event) == PFM_SUCCESS)
            offer(c, event);
    }
}

static void choose_defaults(chooser *c) {
    if (!pmu_type(c->machine, c->pmu))
        return;
    offer_ibs(c);
    if (!c->hybrid_type)
        offer_model_events(c);
    offer_kernel_events(c);
}

/* Gives a bit for each that was chosen. They add up by function, so they need no precision. */
static unsigned choose_accounting(chooser *c) {
    unsigned chosen = 0;
    for (const cobra_accounting_event *known = cobra_accounting_events; known->name; known++) {
        cobra_event event = new_event(known->name, PERF_TYPE_HARDWARE, (uint32_t)known->generic, 0);
        if (chosen >> known->accounted & 1 ||
            (known->generic < 0 &&
             (c->hybrid_type || encode(known->name, 0, &event) != PFM_SUCCESS)))
            continue;
        event.is_accounted = true;
        event.accounted = known->accounted;
        chosen |= (unsigned)!take(c, event, 0, 0) << known->accounted;
        if (!(chosen >> COBRA_EVENT_CYCLES & 1))
            break;
    }
    return chosen;
}

static const char *choose_accounting_set(chooser *cores, size_t core_count) {
    unsigned chosen = 0;
    for (size_t i = 0; i < core_count; i++) {
        chosen |= choose_accounting(&cores[i]);
        choose_defaults(&cores[i]);
    }
    return chosen ? NULL : "this machine's hardware counters (its PMU) are not available";
}

/* Gives the reason why it cannot be used, or NULL. */
static const char *choose_named(chooser *cores, size_t core_count, const char *name) {
    if (!strcasecmp(name, COBRA_ACCOUNTING_SET))
        return choose_accounting_set(cores, core_count);
    cobra_event event;
    if (encode(name, 0, &event) != PFM_SUCCESS)
        return "libpfm4 knows no such event on this processor";
    /* libpfm4 gives only Intel's events such names. */
    event.measures = cobra_event_measures(&event.attr, strcasestr(name, "_RETIRED"));
    if (event.measures == COBRA_MEASURES_TIME)
        return NULL; /* the clock is sampled in any case */
    if (!event.measures)
        event.measures = COBRA_MEASURES_MISSES;
    bool is_generic =
        event.attr.type == PERF_TYPE_HARDWARE || event.attr.type == PERF_TYPE_HW_CACHE;
    int refusal = take_core_event(&cores[0], event);
    for (size_t i = 1; is_generic && i < core_count; i++)
        if (!take_core_event(&cores[i], event))
            refusal = 0;
    if (refusal == E2BIG)
        return "too many events are named";
    if (refusal == EACCES || refusal == EPERM || refusal == ENOSYS)
        return "perf events are not allowed here; 'cobra-opt doctor' says what to change";
    return refusal ? "this machine cannot sample it" : NULL;
}

/* `earlier` holds names that end in zero bytes, up to `name`. */
static bool is_repeated(const char *earlier, const char *name) {
    for (; earlier < name; earlier += strlen(earlier) + 1)
        if (!strcasecmp(earlier, name))
            return true;
    return false;
}

#define SEPARATORS ", \t\r\n"

static void choose_all_named(chooser *cores, size_t core_count, const char *names, FILE *warnings) {
    char *list = strdup(names), *rest = list;
    for (const char *name; (name = strsep(&rest, SEPARATORS));) {
        const char *reason =
            *name && !is_repeated(list, name) ? choose_named(cores, core_count, name) : NULL;
        if (reason && warnings)
            fprintf(warnings, "cobra: warning: COBRA_EVENTS: '%s' is left out: %s\n", name, reason);
    }
    free(list);
}

void cobra_choose_events(const cobra_machine *machine, const char *names, FILE *warnings,
                         cobra_event_choice *choice) {
    chooser cores[sizeof hybrid_pmus / sizeof *hybrid_pmus];
    size_t core_count = 0;
    for (size_t i = 0; i < sizeof cores / sizeof *cores; i++) {
        uint32_t type = pmu_type(machine, hybrid_pmus[i]);
        if (type)
            cores[core_count++] =
                (chooser){machine, choice, hybrid_pmus[i], type, COBRA_MEASURES_MEMORY};
    }
    if (!core_count)
        cores[core_count++] = (chooser){machine, choice, "cpu", 0, COBRA_MEASURES_MEMORY};
    choice->count = 0;
    if (names && names[strspn(names, SEPARATORS)]) {
        choose_all_named(cores, core_count, names, warnings);
        cobra_share_out_measures(choice->events, choice->count);
        return;
    }
    for (size_t i = 0; i < core_count; i++)
        choose_defaults(&cores[i]);
}
