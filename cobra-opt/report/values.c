#include "cobra-opt/report/values.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/report/lines.h"
#include "cobra-opt/report/print.h"
#include "profile/sort.h"

#define SHOWN_SITES 4
#define SHOWN_VALUES 4

typedef struct {
    const cobra_function *function;
    const cobra_site *site;
    const cobra_site_counts *counts;
    size_t position;
} sampled_site;

static int busiest_first(const void *left, const void *right) {
    const sampled_site *a = left, *b = right;
    int order = COBRA_COMPARE(b->counts->total, a->counts->total);
    return order ? order : COBRA_COMPARE(a->position, b->position);
}

/* The profile knows a site's block, but not its line. */
static void print_block_lines(FILE *out, const cobra_function *function, const cobra_block *block) {
    uint32_t low = UINT32_MAX, high = 0;
    for (uint32_t i = 0; i < block->line_count; i++) {
        uint32_t line = cobra_line_at(function, block->first_line + i).outer->line;
        low = line && line < low ? line : low;
        high = line > high ? line : high;
    }
    if (low == high)
        fprintf(out, " on line %" PRIu32, low);
    else if (high)
        fprintf(out, " in lines %" PRIu32 "-%" PRIu32, low, high);
}

static void print_value(FILE *out, const cobra_catalog *catalog, uint32_t kind, uint64_t value) {
    if (kind == COBRA_SITE_MEMORY_SIZE) {
        fprintf(out, "%s %s", cobra_count_figure(value).text, cobra_plural(value, "byte", "bytes"));
        return;
    }
    const cobra_record *target = cobra_records_with_id(catalog->records, value);
    if (target)
        cobra_print_name(out, target->function->name);
    else
        fputs("(a function that is not in the profile)", out);
}

static void print_site(FILE *out, const cobra_catalog *catalog, const sampled_site *sampled) {
    uint32_t kind = sampled->site->kind;
    const cobra_site_counts *counts = sampled->counts;
    fputs(kind == COBRA_SITE_CALL_TARGET ? "\n  Targets of the indirect call"
                                         : "\n  Sizes of the memory operation",
          out);
    print_block_lines(out, sampled->function, &sampled->function->blocks[sampled->site->block]);
    fputs(" (sampled):\n", out);
    for (size_t i = 0; i < counts->value_count && i < SHOWN_VALUES; i++) {
        fprintf(out, "  %8s  ",
                cobra_share_figure((double)counts->values[i].weight, (double)counts->total).text);
        print_value(out, catalog, kind, counts->values[i].value);
        fputc('\n', out);
    }
}

static size_t collect_sites(const cobra_record *record, sampled_site *sites, size_t count) {
    for (uint32_t i = 0; i < record->function->site_count; i++) {
        const cobra_site *site = &record->function->sites[i];
        bool is_known =
            site->kind == COBRA_SITE_CALL_TARGET || site->kind == COBRA_SITE_MEMORY_SIZE;
        if (is_known && record->sites[i].value_count) {
            sites[count] = (sampled_site){record->function, site, &record->sites[i], count};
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
