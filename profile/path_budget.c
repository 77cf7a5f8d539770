#include "profile/path_budget.h"

#include "profile/flow.h"

/* A step is a block or a line of a path that ran. Regions are cut at about a thousand paths, so a
 * function gets that many steps for each of its blocks, lines and paths. Beyond that, all functions
 * share about half a second of work. */
#define STEPS_PER_ITEM 1024
#define MAX_EXCESS_STEPS (UINT64_C(1) << 26)

/* Stops once it is past `most`. */
static uint64_t count_steps(const cobra_record *record, cobra_numbering *numbering, uint64_t most) {
    const cobra_function *function = record->function;
    uint64_t steps = 0;
    for (size_t i = 0; i < record->path_count && steps <= most; i++) {
        cobra_path path = cobra_numbering_decode(numbering, record->paths[i].id);
        for (uint32_t step = 0; step < cobra_path_length(&path); step++)
            steps +=
                1UL + function->blocks[cobra_path_block(&function->graph, &path, step)].line_count;
    }
    return steps;
}

bool cobra_path_budget_charge(cobra_path_budget *budget, const cobra_record *record,
                              cobra_error *error) {
    const cobra_function *function = record->function;
    const cobra_block *last = &function->blocks[function->graph.node_count - 1];
    uint64_t size = (uint64_t)function->graph.node_count + last->first_line + last->line_count;
    uint64_t allowed = STEPS_PER_ITEM * (size + record->path_count);
    if (size * record->path_count <= allowed)
        return true;
    cobra_numbering *numbering = cobra_numbering_new(&function->graph, function->cut, error);
    if (!numbering)
        return false;
    uint64_t steps = count_steps(record, numbering, allowed + MAX_EXCESS_STEPS);
    cobra_numbering_free(numbering);
    budget->excess_steps += steps > allowed ? steps - allowed : 0;
    return budget->excess_steps <= MAX_EXCESS_STEPS ||
           cobra_fail(error,
                      "the paths of %.200s are, all together, past the limit on length; leave it "
                      "out with -fcobra-exclude",
                      function->name);
}
