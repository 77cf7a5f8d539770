/* The page's list of phases, and its timeline. */
#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/observed/phase_text.h"

#define NS_PER_US 1000

/* Rows of a thread, a phase, and a start and an end in microseconds. */
static json_object *new_spans(const cobra_spans *spans) {
    json_object *rows = json_object_new_array();
    for (const cobra_span *span = spans->items; span < spans->items + spans->count; span++) {
        json_object *row = cobra_push(rows, json_object_new_array());
        cobra_push_count(row, span->thread);
        cobra_push_count(row, span->phase);
        cobra_push_count(row, span->start_ns / NS_PER_US);
        cobra_push_count(row, span->end_ns / NS_PER_US);
    }
    return rows;
}

static json_object *new_phase(const cobra_observations *all, uint32_t id) {
    json_object *phase = json_object_new_object();
    cobra_set_count(phase, "id", id);
    cobra_set(phase, "title", cobra_json_phase_title(all, id));
    cobra_set_real(phase, "share", cobra_phase_share(all, id));
    cobra_set_count(phase, "time_ns", all->phases[id].time_ns);
    cobra_set_count(phase, "cpu_ns", all->phases[id].cpu_ns);
    cobra_set_count(phase, "visits", all->phases[id].visits);
    json_object *parts = cobra_set(phase, "parts", json_object_new_array());
    for (uint64_t set = all->phases[id].parts; set; set &= set - 1)
        cobra_push_count(parts, (uint64_t)__builtin_ctzll(set));
    return phase;
}

void cobra_write_page_phases(FILE *out, const cobra_findings *findings) {
    const cobra_observations *all = findings->observations;
    json_object *phases = json_object_new_array(), *timeline = json_object_new_object();
    for (uint32_t id = 0; id < all->phase_count; id++)
        if (cobra_findings_cover(findings, id))
            cobra_push(phases, new_phase(all, id));
    cobra_set(timeline, "process", new_spans(&all->timeline.global));
    cobra_set(timeline, "threads", new_spans(&all->timeline.threads));
    cobra_set_count(timeline, "dropped", all->timeline.dropped_spans);
    cobra_emit(out, ",\n\"phases\":", phases);
    cobra_emit(out, ",\n\"timeline\":", timeline);
}
