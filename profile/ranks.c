#include "profile/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "profile/flow.h"
#include "profile/format/rank_layout.h"
#include "support/saturate.h"

bool cobra_rank_of_folder(const char *path, uint32_t *rank) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] == '/')
        name--;
    while (name > path && name[-1] != '/')
        name--;
    if (strncmp(name, COBRA_RANK_PREFIX, strlen(COBRA_RANK_PREFIX)) != 0)
        return false;
    const char *number = name + strlen(COBRA_RANK_PREFIX);
    size_t digits = strspn(number, "0123456789");
    *rank = (uint32_t)strtoul(number, NULL, 10);
    return digits && digits <= COBRA_RANK_DIGITS && (!number[digits] || number[digits] == '/');
}

static bool add_work(uint64_t *work, const cobra_record *record, cobra_error *error) {
    const cobra_graph *graph = &record->function->graph;
    uint64_t *counts =
        calloc((size_t)graph->node_count + cobra_graph_edge_count(graph), sizeof *counts);
    if (!counts)
        return cobra_out_of_memory(error);
    bool ok = cobra_flow_add(record, counts, counts + graph->node_count, error);
    for (uint32_t block = 0; block < graph->node_count; block++)
        cobra_accumulate(
            work, cobra_saturating_multiply(counts[block], record->function->blocks[block].size));
    free(counts);
    return ok;
}

bool cobra_note_rank(cobra_profile *profile, uint32_t rank, cobra_error *error) {
    cobra_fact fact = {.kind = COBRA_FACT_RANK_WORK, .detail = rank};
    cobra_records *records = cobra_records_new(profile, error);
    bool ok = records;
    for (size_t i = 0; ok && i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        ok = !record->path_count || add_work(&fact.count, record, error);
    }
    cobra_records_free(records);
    return ok && cobra_profile_add_facts(
                     profile, &(cobra_facts){.run = {.items = &fact, .count = 1}}, 1, error);
}
