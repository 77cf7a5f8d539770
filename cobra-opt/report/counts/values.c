#include "cobra-opt/report/counts/sections.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/output/print.h"
#include "support/sort.h"

#define SHOWN_SITES 4
#define SHOWN_VALUES 4

typedef struct {
    const cobra_record *record;
    const cobra_site *site;
    const cobra_site_counts *counts;
    size_t position;
} sampled_site;

static int busiest_first(const void *left, const void *right) {
    const sampled_site *a = left, *b = right;
    int order = COBRA_COMPARE(b->counts->total, a->counts->total);
    return order ? order : COBRA_COMPARE(a->position, b->position);
}

typedef struct {
    const char *noun, *heading;
} wording;

static wording wording_of(uint32_t kind) {
    switch (kind) {
    case COBRA_SITE_CALL_TARGET:
        return (wording){"call target", "Targets of the indirect call"};
    case COBRA_SITE_MEMORY_SIZE:
        return (wording){"size", "Sizes of the memory operation"};
    case COBRA_SITE_DIVISOR:
        return (wording){"divisor", "Divisors of the division"};
    case COBRA_SITE_STRIDE:
        return (wording){"stride", "Strides of the loop"};
    default:
        return (wording){NULL, NULL};
    }
}

const char *cobra_value_noun(uint32_t kind) {
    return wording_of(kind).noun;
}

static void print_target(FILE *out, const cobra_record *target) {
    if (target)
        cobra_print_name(out, target->function->name);
    else
        fputs("(a function that is not in the profile)", out);
}

void cobra_print_value(FILE *out, const cobra_records *records, uint32_t kind, uint64_t value) {
    if (kind == COBRA_SITE_CALL_TARGET)
        print_target(out, cobra_records_with_id(records, value));
    else if (kind == COBRA_SITE_MEMORY_SIZE)
        fprintf(out, "%s", cobra_counted(value, "byte").text);
    else if ((kind == COBRA_SITE_DIVISOR || kind == COBRA_SITE_STRIDE) && value > INT64_MAX)
        fprintf(out, "-%s (if signed)", cobra_count_figure(-value).text);
    else
        fputs(cobra_count_figure(value).text, out);
}

static void print_site(FILE *out, const cobra_catalog *catalog, const sampled_site *sampled) {
    uint32_t kind = sampled->site->kind;
    const cobra_site_counts *counts = sampled->counts;
    fprintf(out, "\n  %s", wording_of(kind).heading);
    cobra_print_location(out, sampled->record, sampled->site->location, " on ");
    fputs(" (sampled):\n", out);
    for (size_t i = 0; i < counts->value_count && i < SHOWN_VALUES; i++) {
        fprintf(out, "  %8s  ",
                cobra_share_figure((double)counts->values[i].weight, (double)counts->total).text);
        cobra_print_value(out, catalog->records, kind, counts->values[i].value);
        fputc('\n', out);
    }
}

static size_t collect_sites(const cobra_record *record, sampled_site *sites, size_t count) {
    for (uint32_t i = 0; i < record->function->site_count; i++) {
        const cobra_site *site = &record->function->sites[i];
        if (cobra_value_noun(site->kind) && record->sites[i].value_count) {
            sites[count] = (sampled_site){record, site, &record->sites[i], count};
            count++;
        }
    }
    return count;
}

void cobra_print_values(FILE *out, const cobra_catalog *catalog, const cobra_entry *entry) {
    size_t room = 0, count = 0;
    for (size_t i = 0; i < entry->variant_count; i++)
        room += entry->variants[i].record.function->site_count;
    sampled_site *sites = xcalloc(room, sizeof *sites);
    for (size_t i = 0; i < entry->variant_count; i++)
        count = collect_sites(&entry->variants[i].record, sites, count);
    qsort(sites, count, sizeof *sites, busiest_first);
    for (size_t i = 0; i < count && i < SHOWN_SITES; i++)
        print_site(out, catalog, &sites[i]);
    free(sites);
}
