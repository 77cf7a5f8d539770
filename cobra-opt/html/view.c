/* What the page shows of the whole profile, or of one phase. */
#include <inttypes.h>
#include <stdlib.h>

#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/observed/memory.h"
#include "cobra-opt/report/observed/miss_text.h"
#include "cobra-opt/report/observed/ranks.h"

#define MOST_SITES 100
#define WIDEST_SITE 160

/* Each writes keys of the view, with a comma before each, for a section of the page to draw. */
static bool (*const more_keys[])(FILE *, const cobra_report *, cobra_error *) = {
    cobra_write_page_flames,
    cobra_write_json_memory,
    cobra_write_json_ranks,
};

/* Rows of a variant's number, a path's id and its count. */
static json_object *new_counts(const cobra_entry *entry) {
    json_object *counts = json_object_new_array();
    for (size_t i = 0; i < entry->path_count; i++) {
        json_object *row = cobra_push(counts, json_object_new_array());
        cobra_push_count(row, (uint64_t)(entry->paths[i].variant - entry->variants));
        cobra_push_count(row, entry->paths[i].id);
        cobra_push_count(row, entry->paths[i].count);
    }
    return counts;
}

static json_object *new_row(const cobra_entry *entry, uint64_t id, bool is_detailed) {
    double runs = 0;
    for (size_t i = 0; i < entry->path_count; i++)
        runs += (double)entry->paths[i].count;
    json_object *row = json_object_new_object();
    cobra_set_count(row, "id", id);
    cobra_set_count(row, "entries", entry->entries);
    cobra_set_real(row, "work", entry->work);
    cobra_set_real(row, "runs", runs);
    cobra_set_count(row, "paths", entry->path_count);
    if (is_detailed)
        cobra_set(row, "counts", new_counts(entry));
    return row;
}

static void write_rows(FILE *out, cobra_html_writer *writer, const cobra_catalog *catalog,
                       size_t most_details) {
    fputs(",\"rows\":[", out);
    for (size_t i = 0, written = 0; i < catalog->ran_count; i++) {
        const cobra_entry *entry = &catalog->entries[i];
        uint64_t id = cobra_tally_get(&writer->ids, (uintptr_t)entry->linker_name, 0);
        if (!id--)
            continue; /* a running program entered it after the counts were read */
        writer->is_detailed[id] |= i < most_details;
        cobra_emit(out, written++ ? "," : "", new_row(entry, id, writer->is_detailed[id]));
    }
    fputc(']', out);
}

static json_object *new_site(cobra_sources *sources, const cobra_miss_line *line) {
    json_object *site = json_object_new_object();
    cobra_set(site, "name", cobra_json_name(line->linker_name));
    cobra_set(site, "file", cobra_json_text(line->file));
    cobra_set_count(site, "line", line->line);
    cobra_set(site, "kind", cobra_json_text(cobra_kind_word(line->kind)));
    cobra_set_real(site, "share", line->share);
    cobra_set_real(site, "stall_ns", line->heaviest.stall_ns);
    char *text = cobra_source_text(sources, line->heaviest.record->unit, line->file, line->line,
                                   WIDEST_SITE);
    cobra_set(site, "text", cobra_json_text(text ? text : ""));
    free(text);
    return site;
}

static json_object *new_misses(cobra_sources *sources, const cobra_findings *findings) {
    json_object *misses = json_object_new_object();
    cobra_set(misses, "source", cobra_json_text(cobra_source_word(findings->misses.source)));
    cobra_set(misses, "method", cobra_json_text(cobra_miss_method(findings->misses.source)));
    cobra_set(misses, "why_none", cobra_json_text(cobra_why_no_misses(findings)));
    cobra_set_count(misses, "samples", findings->samples);
    cobra_set_count(misses, "lost_samples", findings->lost_samples);
    json_object *sites = cobra_set(misses, "sites", json_object_new_array());
    for (size_t i = 0; i < findings->misses.count && i < MOST_SITES; i++)
        cobra_push(sites, new_site(sources, &findings->misses.by_weight[i]));
    return misses;
}

bool cobra_write_page_view(FILE *out, cobra_html_writer *writer, const cobra_report *report,
                           size_t most_details, cobra_error *error) {
    if (report->findings->phase == COBRA_NO_PHASE)
        fputs("{\"phase\":null", out);
    else
        fprintf(out, "{\"phase\":%" PRIu32, report->findings->phase);
    write_rows(out, writer, report->catalog, most_details);
    cobra_emit(out, ",\"misses\":", new_misses(&writer->sources, report->findings));
    for (size_t i = 0; i < sizeof more_keys / sizeof *more_keys; i++)
        if (!more_keys[i](out, report, error))
            return false;
    fputc('}', out);
    return true;
}
