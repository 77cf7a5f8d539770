#include "perf/accounting.h"

#include <ctype.h>

const cobra_accounting_event cobra_accounting_events[] = {
    {COBRA_EVENT_CYCLES, "cycles", PERF_COUNT_HW_CPU_CYCLES},
    {COBRA_EVENT_INSTRUCTIONS, "instructions", PERF_COUNT_HW_INSTRUCTIONS},
    {COBRA_EVENT_MISPREDICTIONS, "branch-misses", PERF_COUNT_HW_BRANCH_MISSES},
    {COBRA_EVENT_FETCH_STALLS, "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE", -1},
    {COBRA_EVENT_FETCH_STALLS, "stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {COBRA_EVENT_LOAD_STALLS, "CYCLE_ACTIVITY:STALLS_L1D_MISS", -1},
    {COBRA_EVENT_LOAD_STALLS, "CYCLE_ACTIVITY:STALLS_L1D_PENDING", -1},
    {COBRA_EVENT_LOAD_STALLS, "CYCLES_NO_RETIRE:NOT_COMPLETE_MISSING_LOAD", -1},
    {COBRA_EVENT_FULL_BUFFERS, "L1D_PEND_MISS:FB_FULL", -1},
    {COBRA_EVENT_STORE_STALLS, "EXE_ACTIVITY:BOUND_ON_STORES", -1},
    {COBRA_EVENT_STORE_STALLS, "RESOURCE_STALLS:SB", -1},
    {COBRA_EVENT_STORE_STALLS, "DISPATCH_RESOURCE_STALL_CYCLES_1:STORE_QUEUE_RSRC_STALL", -1},
    {COBRA_EVENT_DIVIDER, "ARITH:DIVIDER_ACTIVE", -1},
    {COBRA_EVENT_DIVIDER, "ARITH:DIV_ACTIVE", -1},
    {COBRA_EVENT_DIVIDER, "DIV_CYCLES_BUSY_COUNT", -1},
    {0},
};

/* perf writes the same names in lower case and with dots, perhaps with a PMU and modifiers. */
static bool holds_name(const char *text, const char *name) {
    for (; *text; text++) {
        size_t i = 0;
        while (name[i] && (toupper((unsigned char)text[i]) == name[i] ||
                           (text[i] == '.' && (name[i] == ':' || name[i] == '_'))))
            i++;
        if (!name[i] && text[i] != '_')
            return true;
    }
    return false;
}

void cobra_recognise_accounted(cobra_event *event) {
    bool is_generic = event->attr.type == PERF_TYPE_HARDWARE;
    for (const cobra_accounting_event *known = cobra_accounting_events; known->name; known++) {
        if (is_generic ? known->generic == (int32_t)event->attr.config
                       : known->generic < 0 && holds_name(event->name, known->name)) {
            event->is_accounted = true;
            event->accounted = known->accounted;
        }
    }
}
