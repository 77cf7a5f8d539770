#include "profile/flow.h"

#include "support/saturate.h"

bool cobra_flow_add(const cobra_record *record, uint64_t *block_counts, uint64_t *edge_counts,
                    cobra_error *error) {
    if (!record->path_count)
        return true;
    const cobra_graph *graph = &record->function->graph;
    cobra_numbering *numbering = cobra_numbering_new(graph, record->function->cut, error);
    if (!numbering)
        return false;
    for (size_t i = 0; i < record->path_count; i++) {
        cobra_path path = cobra_numbering_decode(numbering, record->paths[i].id);
        uint64_t count = record->paths[i].count;
        for (uint32_t step = 0; step < cobra_path_length(&path); step++)
            cobra_accumulate(&block_counts[cobra_path_block(graph, &path, step)], count);
        for (uint32_t step = 0; step < path.edge_count; step++)
            cobra_accumulate(&edge_counts[path.edges[step]], count);
    }
    cobra_numbering_free(numbering);
    return true;
}
