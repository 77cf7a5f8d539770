#include "cobra-opt/report/miss_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/lines.h"
#include "cobra-opt/report/print.h"
#include "profile/flow.h"

/* Lighter sites are mostly the noise of sampling. */
#define LEAST_SITE_SHARE 0.01

static const char *method_of(cobra_miss_source source) {
    switch (source) {
    case COBRA_SOURCE_PMU:
        return "hardware samples; shares are estimates";
    case COBRA_SOURCE_MODEL:
        return "a software model of the cache; shares are estimates";
    default:
        return "clock samples against path counts; shares estimate stalled time";
    }
}

const char *cobra_why_no_misses(const cobra_findings *findings) {
    if (findings->misses.source != COBRA_SOURCE_TIMER)
        return "No access misses the cache often enough to stand out.\n";
    if (findings->samples)
        return "No access stalls enough to stand out. A longer run gives more samples, and\n"
               "-fcobra-memory models the cache instead.\n";
    if (findings->observations->phase_count)
        return "Nothing was sampled. 'cobra-opt doctor' says whether perf events are allowed;\n"
               "-fcobra-memory needs none.\n";
    return "Nothing was sampled: the run was too short, or had no monitor (-fcobra-counts-only,\n"
           "COBRA_MONITOR=0). -fcobra-memory needs no monitor.\n";
}

void cobra_print_miss_site(FILE *out, const cobra_miss_line *site) {
    cobra_print_function(out, site->linker_name, site->file, site->line);
    if (site->kind != COBRA_MISS_UNKNOWN)
        fprintf(out, ", %s", cobra_kind_word(site->kind));
    if (site->heaviest.stall_ns > 0)
        fprintf(out, ", stalls about %s each time",
                cobra_time_figure(site->heaviest.stall_ns).text);
}

static void print_phases(FILE *out, const cobra_findings *findings, const cobra_miss_line *site) {
    double shares[COBRA_MOST_PHASES];
    cobra_find_site_phases(findings, site, shares);
    uint32_t phase_count = findings->observations->phase_count, shown = 0;
    for (uint32_t id = 0; phase_count > 1 && id < phase_count; id++)
        if (shares[id] >= COBRA_LEAST_PHASE_SHARE)
            fprintf(out, "%s phase %" PRIu32 " (%s)", shown++ ? "," : "         stalls in", id,
                    cobra_share_figure(shares[id], 1).text);
    if (shown)
        fputc('\n', out);
}

static bool runs_block(const cobra_variant *variant, uint64_t id, uint32_t block) {
    cobra_path path = cobra_numbering_decode(variant->numbering, id);
    for (uint32_t step = 0; step < cobra_path_length(&path); step++)
        if (cobra_path_block(&variant->record.function->graph, &path, step) == block)
            return true;
    return false;
}

/* A sample names an access and not a path, so its paths share it by their counts. */
static bool print_likeliest_path(FILE *out, const cobra_miss_site *site, cobra_error *error) {
    const cobra_record *record = site->record;
    cobra_variant variant;
    if (!cobra_variant_of(&variant, record, error))
        return false;
    cobra_path_count best = {0};
    double total = 0;
    for (const cobra_path_count *path = record->paths; path < record->paths + record->path_count;
         path++) {
        if (!runs_block(&variant, path->id, record->function->accesses[site->access].block))
            continue;
        total += (double)path->count;
        best = path->count > best.count ? *path : best;
    }
    if (best.count) {
        fprintf(out, "         likeliest path (an estimate: %s of its runs)",
                cobra_share_figure((double)best.count, total).text);
        cobra_print_path_lines(out, &variant, best.id);
        fputc('\n', out);
    }
    cobra_numbering_free(variant.numbering);
    return true;
}

static bool print_site(FILE *out, const cobra_findings *findings, const cobra_miss_line *site,
                       cobra_sources *sources, cobra_error *error) {
    fprintf(out, "\n%7s  ", cobra_share_figure(site->share, 1).text);
    cobra_print_miss_site(out, site);
    fputc('\n', out);
    char *text = site->line ? cobra_source_line(sources, site->file, site->line) : NULL;
    if (text)
        fprintf(out, "         | %s\n", text + strspn(text, " "));
    free(text);
    print_phases(out, findings, site);
    return print_likeliest_path(out, &site->heaviest, error);
}

bool cobra_print_misses(FILE *out, const cobra_findings *findings, size_t most,
                        cobra_sources *sources, cobra_error *error) {
    const cobra_miss_lines *misses = &findings->misses;
    fprintf(out, "\nCache misses. Source: %s (%s).\n", cobra_source_word(misses->source),
            method_of(misses->source));
    if (findings->samples || findings->lost_samples)
        fprintf(out, "%s %s taken, %s lost.\n", cobra_count_figure(findings->samples).text,
                cobra_plural(findings->samples, "sample", "samples"),
                cobra_count_figure(findings->lost_samples).text);
    if (!misses->count)
        fputs(cobra_why_no_misses(findings), out);
    size_t shown = 0;
    for (; shown < misses->count && shown < most; shown++) {
        const cobra_miss_line *site = &misses->by_weight[shown];
        if (shown && site->share < LEAST_SITE_SHARE)
            break;
        if (!print_site(out, findings, site, sources, error))
            return false;
    }
    double rest = 0;
    for (size_t i = shown; i < misses->count; i++)
        rest += misses->by_weight[i].share;
    if (shown < misses->count)
        fprintf(out, "\n%7s  (%s more)\n", cobra_share_figure(rest, 1).text,
                cobra_count_figure(misses->count - shown).text);
    return true;
}
