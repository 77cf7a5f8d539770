#include "profile/point_costs.h"

#include <stdlib.h>

#include "profile/flow.h"
#include "profile/hash_table.h"
#include "profile/saturate.h"

/* The sizes are a part of it, so that no index of one copy is out of range in another. */
typedef struct {
    uint64_t id, shape_hash;
    uint64_t blocks, edges, accesses;
} identity;

typedef struct {
    identity key;
    cobra_function_costs costs;
    UT_hash_handle hh;
} entry;

static identity identity_of(const cobra_function *function) {
    return (identity){function->id, function->shape_hash, function->graph.node_count,
                      cobra_graph_edge_count(&function->graph), function->access_count};
}

static entry *find_entry(entry *table, const cobra_function *function) {
    identity key = identity_of(function);
    entry *found;
    HASH_FIND(hh, table, &key, sizeof key, found);
    return found;
}

static entry *add_entry(entry **table, const cobra_function *function, cobra_pool *pool,
                        cobra_error *error) {
    entry *added = cobra_pool_array(pool, 1, sizeof *added, error);
    if (!added)
        return NULL;
    identity key = added->key = identity_of(function);
    cobra_function_costs *costs = &added->costs;
    costs->points = cobra_pool_array(pool, key.blocks + key.accesses, sizeof *costs->points, error);
    costs->block_counts = cobra_pool_array(pool, key.blocks, sizeof(uint64_t), error);
    costs->edge_counts = cobra_pool_array(pool, key.edges, sizeof(uint64_t), error);
    if (!costs->points || !costs->block_counts || !costs->edge_counts)
        return NULL;
    HASH_ADD(hh, *table, key, sizeof key, added);
    return COBRA_HASH_ADDED(added->hh) || cobra_out_of_memory(error) ? added : NULL;
}

static bool is_cost(uint32_t kind) {
    return kind == COBRA_FACT_TIME || kind == COBRA_FACT_MISSES || kind == COBRA_FACT_LATENCY ||
           kind == COBRA_FACT_COHERENCE || kind == COBRA_FACT_BRANCH_OUTCOMES;
}

static void add_to_point(cobra_point_cost *cost, const cobra_fact *fact) {
    double count = (double)fact->count;
    if (fact->kind == COBRA_FACT_TIME) {
        cost->time_ns += count;
    } else if (fact->kind == COBRA_FACT_MISSES) {
        cost->misses += count;
    } else if (fact->kind == COBRA_FACT_LATENCY) {
        cost->latency += count;
    } else if (fact->kind == COBRA_FACT_COHERENCE) {
        bool is_known = fact->detail <= COBRA_SHARING_FALSE;
        cost->coherence[is_known ? fact->detail : COBRA_SHARING_UNKNOWN] += count;
    } else {
        cobra_accumulate(&cost->outcomes.watched, fact->count);
        if (fact->detail == COBRA_OUTCOME_MISPREDICTED)
            cobra_accumulate(&cost->outcomes.mispredicted, fact->count);
    }
}

static bool add_fact(entry **table, const cobra_records *records, const cobra_fact *fact,
                     cobra_costs *costs, cobra_error *error) {
    if (fact->kind == COBRA_FACT_TIME || fact->kind == COBRA_FACT_FOREIGN_TIME)
        costs->time_ns += (double)fact->count;
    const cobra_record *record =
        is_cost(fact->kind) ? cobra_records_at_point(records, fact->unit, fact->index) : NULL;
    if (!record)
        return true;
    entry *owner = find_entry(*table, record->function);
    if (!owner && !(owner = add_entry(table, record->function, &costs->pool, error)))
        return false;
    add_to_point(&owner->costs.points[fact->index - record->first_point], fact);
    return true;
}

static bool add_counts(entry *table, const cobra_record *record, cobra_costs *costs,
                       cobra_error *error) {
    entry *owner = find_entry(table, record->function);
    if (!owner)
        return true;
    if (!owner->costs.record) {
        owner->costs.record = record;
        owner->costs.next = costs->functions;
        costs->functions = &owner->costs;
    }
    return cobra_flow_add(record, owner->costs.block_counts, owner->costs.edge_counts, error);
}

bool cobra_gather_costs(const cobra_records *records, const cobra_facts *facts, cobra_costs *costs,
                        cobra_error *error) {
    *costs = (cobra_costs){0};
    size_t count;
    cobra_fact *list = cobra_facts_sorted(facts, &count, error);
    entry *table = NULL;
    bool ok = list;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_fact(&table, records, &list[i], costs, error);
    for (size_t i = 0; ok && i < cobra_records_count(records); i++)
        ok = add_counts(table, cobra_records_at(records, i), costs, error);
    HASH_CLEAR(hh, table);
    free(list);
    return ok;
}
