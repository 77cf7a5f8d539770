/* The page's list of phases, and its timeline. */
#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/observed/phase_text.h"
#include "support/clock.h"

/* Rows of a thread, a phase, and a start and an end in microseconds. */
static void add_spans(json_object *rows, const cobra_spans *spans) {
    for (const cobra_span *span = spans->items; span < spans->items + spans->count; span++) {
        json_object *row = cobra_json_array(rows, NULL);
        cobra_json_count(row, NULL, span->thread);
        cobra_json_count(row, NULL, span->phase);
        cobra_json_count(row, NULL, span->start_ns / COBRA_NS_PER_US);
        cobra_json_count(row, NULL, span->end_ns / COBRA_NS_PER_US);
    }
}

static void add_phase(json_object *phase, const cobra_observations *all, uint32_t id) {
    cobra_json_count(phase, "id", id);
    cobra_json_phase_title(phase, "title", all, id);
    cobra_json_real(phase, "share", cobra_phase_share(all, id));
    cobra_json_count(phase, "time_ns", all->phases[id].time_ns);
    cobra_json_count(phase, "cpu_ns", all->phases[id].cpu_ns);
    cobra_json_count(phase, "visits", all->phases[id].visits);
    cobra_json_bits(phase, "parts", all->phases[id].parts);
}

void cobra_add_page_phases(json_object *members, const cobra_findings *findings) {
    const cobra_observations *all = findings->observations;
    json_object *phases = cobra_json_array(members, "phases");
    for (uint32_t id = 0; id < all->phase_count; id++)
        if (cobra_findings_cover(findings, id))
            add_phase(cobra_json_object(phases, NULL), all, id);
    json_object *timeline = cobra_json_object(members, "timeline");
    add_spans(cobra_json_array(timeline, "process"), &all->timeline.global);
    add_spans(cobra_json_array(timeline, "threads"), &all->timeline.threads);
    cobra_json_count(timeline, "dropped", all->timeline.dropped_spans);
}
