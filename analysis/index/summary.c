#include "analysis/index/summary.h"

#include <stdlib.h>

#include "analysis/misses.h"
#include "profile/flow.h"
#include "support/saturate.h"

/* Keeps LLVM's sums of counts from wrapping. */
#define LARGEST_COUNT (UINT64_C(1) << 48)
#define MILLION 1000000

const uint32_t cobra_cutoff_shares[COBRA_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

typedef struct {
    cobra_summary *summary;
    cobra_tally histogram; /* how often each count occurs */
    cobra_error *error;
} summariser;

static bool add_count(summariser *self, uint64_t count, uint64_t *most) {
    count = count < LARGEST_COUNT ? count : LARGEST_COUNT;
    *most = count > *most ? count : *most;
    cobra_accumulate(&self->summary->total, count);
    self->summary->count_count++;
    return cobra_tally_add(&self->histogram, (cobra_tally_row){count, 0, 1}, 1, self->error);
}

static bool add_record(summariser *self, const cobra_record *record) {
    const cobra_graph *graph = &record->function->graph;
    cobra_summary *summary = self->summary;
    uint64_t *blocks =
        calloc((size_t)graph->node_count + cobra_graph_edge_count(graph), sizeof *blocks);
    if (!blocks)
        return cobra_out_of_memory(self->error);
    uint64_t *edges = blocks + graph->node_count;
    bool ok = add_count(self, record->entries, &summary->most_entries) &&
              cobra_flow_add(record, blocks, edges, self->error);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (record->path_count && cobra_graph_out_degree(graph, node) > 1)
            for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1];
                 edge++)
                ok = ok && add_count(self, edges[edge], &summary->most_branches);
    }
    free(blocks);
    return ok;
}

static bool find_cutoffs(summariser *self) {
    cobra_pool pool = {0};
    const cobra_tally_row *rows = cobra_tally_rows(&self->histogram, &pool, self->error);
    size_t left = rows ? cobra_tally_size(&self->histogram) : 0;
    uint64_t sum = 0, total = self->summary->total;
    cobra_cutoff cutoff = {0};
    for (size_t i = 0; i < COBRA_CUTOFF_COUNT; i++) {
        uint64_t share = cobra_cutoff_shares[i];
        uint64_t wanted = total / MILLION * share + total % MILLION * share / MILLION;
        while (sum < wanted && left) {
            cobra_tally_row row = rows[--left];
            cobra_accumulate(&sum, cobra_saturating_multiply(row.major, row.count));
            cutoff.least = row.major;
            cutoff.count += row.count;
        }
        cutoff.parts_per_million = share;
        self->summary->cutoffs[i] = cutoff;
    }
    cobra_pool_clear(&pool);
    return rows;
}

/* Only the timer's weights depend on counts, so the whole run's records serve for a phase too. */
static bool weigh_misses(const cobra_records *records, const cobra_facts *facts, double *weight,
                         cobra_error *error) {
    if (cobra_best_miss_source(facts) == COBRA_SOURCE_TIMER)
        return true;
    cobra_misses misses;
    bool ok = cobra_find_misses(records, facts, &misses, error);
    for (size_t i = 0; i < misses.site_count; i++)
        *weight += misses.sites[i].weight;
    free(misses.sites);
    return ok;
}

bool cobra_summarise(const cobra_records *records, const cobra_observations *observations,
                     cobra_summary *summary, cobra_error *error) {
    *summary = (cobra_summary){.function_count = cobra_records_count(records)};
    summariser self = {.summary = summary, .error = error};
    cobra_facts all = {0};
    bool ok = cobra_observations_sum(observations, &all, error) &&
              weigh_misses(records, &all, &summary->miss_weight, error);
    for (uint32_t id = 0; ok && id < observations->phase_count; id++)
        ok = weigh_misses(records, &observations->phases[id].facts,
                          &summary->miss_weight_of_phase[id], error);
    for (size_t i = 0; ok && i < cobra_records_count(records); i++)
        ok = add_record(&self, cobra_records_at(records, i));
    ok = ok && find_cutoffs(&self);
    cobra_facts_clear(&all);
    cobra_tally_clear(&self.histogram);
    return ok;
}
