/* Reads any bytes as a selection, and looks its entries up in a function with a loop. */
#include <stdlib.h>

#include "analysis/selection.h"
#include "path-numbering/selective.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/scratch.h"
#include "test-suite/unit/support/units.h"

/* Block n has line n + 1, but blocks 2 and 3 share one, so some paths have equal lines. */
static cobra_function looping_function(void) {
    static const cobra_location locations[] = {
        {0, 1, COBRA_NO_INDEX, 0}, {0, 2, COBRA_NO_INDEX, 0},
        {0, 3, COBRA_NO_INDEX, 0}, {0, 9, 2, 0},
        {0, 5, COBRA_NO_INDEX, 0}, {0, 6, COBRA_NO_INDEX, 0}};
    static const uint32_t lines[] = {0, 1, 2, 3, 4, 5};
    cobra_function function = bare_function("f", parse_graph("1; 2 3 4; 4; 4; 1 5; "));
    cobra_block *blocks = scratch_array(function.graph.node_count, sizeof *blocks);
    for (uint32_t i = 0; i < function.graph.node_count; i++)
        blocks[i] = (cobra_block){.first_line = i, .line_count = 1};
    function.blocks = blocks;
    function.block_lines = lines;
    function.locations = locations;
    return function;
}

static void look_up(const cobra_selection *selection) {
    cobra_error error;
    cobra_function function = looping_function();
    cobra_path_finder *finder = cobra_path_finder_new(&function, &error);
    cobra_sequence_vector found = {0};
    cobra_pool pool = {0};
    for (size_t i = 0; i < selection->count; i++) {
        cobra_path_has_ending("/src/a.c", selection->entries[i].file);
        cobra_find_selected(finder, &selection->entries[i], &found, &pool, &error);
    }
    cobra_chosen chosen = {found.items, found.count};
    for (uint32_t i = 0; i < chosen.count; i++)
        for (uint32_t step = 0; step < chosen.sequences[i].length; step++)
            require(chosen.sequences[i].ids[step] < function.path_count, "a real path");
    free(cobra_automaton_new(chosen, &error));
    free(found.items);
    cobra_pool_clear(&pool);
    cobra_path_finder_free(finder);
    scratch_clear(NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cobra_error error;
    cobra_selection *selection = cobra_selection_parse((const char *)bytes, size, &error);
    if (selection)
        look_up(selection);
    cobra_selection_free(selection);
    return 0;
}
