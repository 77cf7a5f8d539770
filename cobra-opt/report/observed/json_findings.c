#include "cobra-opt/report/observed/json_findings.h"

#include "cobra-opt/report/observed/phase_text.h"
#include "cobra-opt/report/output/json_values.h"
#include "cobra-opt/report/output/print.h"

#define NS_PER_MS 1000000

/* Further digits would show rounding errors, such as a share above one. */
static json_object *new_share(double share) {
    cobra_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.9f", share);
    return json_object_new_double_s(share, figure.text);
}

static json_object *new_ids(uint64_t set) {
    json_object *ids = json_object_new_array();
    bool ok = true;
    for (; ok && set; set &= set - 1)
        ok = cobra_json_append(ids, json_object_new_int(__builtin_ctzll(set)));
    return cobra_json_if_whole(ids, ok);
}

static json_object *new_phase(const cobra_observations *all, uint32_t id) {
    json_object *phase = json_object_new_object();
    cobra_phase_name name = cobra_name_of_phase(&all->phases[id]);
    uint64_t parts = all->phases[id].parts;
    bool ok = cobra_json_set(phase, "id", json_object_new_uint64(id)) &&
              cobra_json_set(phase, "share", new_share(cobra_phase_share(all, id))) &&
              (!*name.text || cobra_json_set(phase, "name", cobra_json_text(name.text))) &&
              (!parts || cobra_json_set(phase, "parts", new_ids(parts)));
    return cobra_json_if_whole(phase, ok);
}

static json_object *new_phases(const cobra_findings *findings) {
    json_object *phases = json_object_new_array();
    bool ok = true;
    for (uint32_t id = 0; ok && id < findings->observations->phase_count; id++)
        if (cobra_findings_cover(findings, id))
            ok = cobra_json_append(phases, new_phase(findings->observations, id));
    return cobra_json_if_whole(phases, ok);
}

static json_object *new_span(const cobra_span *span) {
    json_object *item = json_object_new_object();
    bool ok =
        cobra_json_set(item, "phase", json_object_new_uint64(span->phase)) &&
        cobra_json_set(item, "start_ms", json_object_new_uint64(span->start_ns / NS_PER_MS)) &&
        cobra_json_set(item, "end_ms", json_object_new_uint64(span->end_ns / NS_PER_MS));
    return cobra_json_if_whole(item, ok);
}

static json_object *new_timeline(const cobra_findings *findings) {
    const cobra_spans *spans = &findings->observations->timeline.global;
    json_object *timeline = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < spans->count; i++) {
        const cobra_span *span = &spans->items[i];
        if (cobra_findings_cover(findings, span->phase) &&
            span->start_ns / NS_PER_MS < span->end_ns / NS_PER_MS)
            ok = cobra_json_append(timeline, new_span(span));
    }
    return cobra_json_if_whole(timeline, ok);
}

static json_object *new_predictor(const cobra_observations *all) {
    json_object *predictor = json_object_new_object();
    bool ok = cobra_json_set(predictor, "hits", json_object_new_uint64(all->predictor_hits)) &&
              cobra_json_set(predictor, "tries", json_object_new_uint64(all->predictor_tries));
    return cobra_json_if_whole(predictor, ok);
}

static uint64_t phases_of(const cobra_findings *findings, const cobra_miss_line *site) {
    if (findings->phase != COBRA_NO_PHASE)
        return UINT64_C(1) << findings->phase;
    double shares[COBRA_MOST_PHASES];
    cobra_find_site_phases(findings, site, shares);
    uint64_t set = 0;
    for (uint32_t id = 0; id < COBRA_MOST_PHASES; id++)
        set |= (uint64_t)(shares[id] >= COBRA_LEAST_PHASE_SHARE) << id;
    return set;
}

static json_object *new_site(const cobra_findings *findings, const cobra_miss_line *line) {
    json_object *site = json_object_new_object();
    bool ok = cobra_json_set(site, "function", cobra_json_name(line->linker_name)) &&
              cobra_json_set(site, "file", cobra_json_text(line->file)) &&
              cobra_json_set(site, "line", json_object_new_uint64(line->line)) &&
              cobra_json_set(site, "share", new_share(line->share)) &&
              cobra_json_set(site, "kind", cobra_json_text(cobra_kind_word(line->kind))) &&
              cobra_json_set(site, "phases", new_ids(phases_of(findings, line)));
    return cobra_json_if_whole(site, ok);
}

static json_object *new_sites(const cobra_findings *findings) {
    json_object *sites = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < findings->misses.count; i++)
        ok = cobra_json_append(sites, new_site(findings, &findings->misses.by_weight[i]));
    return cobra_json_if_whole(sites, ok);
}

static json_object *new_misses(const cobra_findings *findings) {
    json_object *misses = json_object_new_object();
    const char *source = cobra_source_word(findings->misses.source);
    bool ok =
        cobra_json_set(misses, "source", cobra_json_text(source)) &&
        cobra_json_set(misses, "samples", json_object_new_uint64(findings->samples)) &&
        cobra_json_set(misses, "lost_samples", json_object_new_uint64(findings->lost_samples)) &&
        cobra_json_set(misses, "sites", new_sites(findings));
    return cobra_json_if_whole(misses, ok);
}

bool cobra_write_json_findings(FILE *out, const cobra_findings *findings) {
    return cobra_json_write(out,
                            ",\n\"estimated\":", json_object_new_boolean(findings->is_estimate)) &&
           cobra_json_write(out, ",\n\"phases\":", new_phases(findings)) &&
           cobra_json_write(out, ",\n\"timeline\":", new_timeline(findings)) &&
           cobra_json_write(out, ",\n\"predictor\":", new_predictor(findings->observations)) &&
           cobra_json_write(out, ",\n\"misses\":", new_misses(findings));
}
