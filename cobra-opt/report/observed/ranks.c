#include "cobra-opt/report/observed/sections.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cobra-opt/report/output/json.h"
#include "cobra-opt/report/output/print.h"
#include "profile/ranks.h"
#include "support/sort.h"

typedef struct {
    cobra_fact *items; /* by rank */
    size_t count;
    double total;
} rank_list;

static bool find_ranks(rank_list *ranks, const cobra_report *report, cobra_error *error) {
    size_t count;
    *ranks = (rank_list){.items = cobra_facts_sorted(&report->findings->facts, &count, error)};
    for (size_t i = 0; ranks->items && i < count; i++) {
        if (ranks->items[i].kind != COBRA_FACT_RANK_WORK)
            continue;
        ranks->total += (double)ranks->items[i].count;
        ranks->items[ranks->count++] = ranks->items[i];
    }
    return ranks->items;
}

static int busiest_first(const void *left, const void *right) {
    const cobra_fact *a = left, *b = right;
    return a->count != b->count ? COBRA_COMPARE(b->count, a->count)
                                : COBRA_COMPARE(a->detail, b->detail);
}

bool cobra_print_ranks(FILE *out, const cobra_report *report, cobra_error *error) {
    rank_list ranks;
    if (!find_ranks(&ranks, report, error))
        return false;
    qsort(ranks.items, ranks.count, sizeof *ranks.items, busiest_first);
    if (ranks.count)
        fprintf(out, "\nMPI ranks. The busiest does %.2f times the mean work.\n\n%7s %20s  Rank\n",
                (double)ranks.items[0].count * (double)ranks.count / ranks.total, "Share",
                "IR instructions");
    for (size_t i = 0; i < ranks.count && i < report->most_findings; i++)
        fprintf(out, "%7s %20s  %" PRIu64 "\n",
                cobra_share_figure((double)ranks.items[i].count, ranks.total).text,
                cobra_count_figure(ranks.items[i].count).text, ranks.items[i].detail);
    if (ranks.count > report->most_findings)
        fprintf(out, "%30s(%s more)\n", "",
                cobra_count_figure(ranks.count - report->most_findings).text);
    free(ranks.items);
    return true;
}

bool cobra_write_json_ranks(FILE *out, const cobra_report *report, cobra_error *error) {
    rank_list ranks;
    if (!find_ranks(&ranks, report, error))
        return false;
    json_object *members = json_object_new_object();
    json_object *list = ranks.count ? cobra_json_array(members, "ranks") : NULL;
    for (size_t i = 0; i < ranks.count; i++) {
        json_object *rank = cobra_json_object(list, NULL);
        cobra_json_count(rank, "rank", ranks.items[i].detail);
        cobra_json_count(rank, "instructions", ranks.items[i].count);
        cobra_json_real(rank, "share", (double)ranks.items[i].count / ranks.total);
    }
    cobra_json_write_members(out, members);
    free(ranks.items);
    return true;
}
