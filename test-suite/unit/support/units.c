#include "test-suite/unit/support/units.h"

#include <string.h>
#include <xxhash.h>

#include "path-numbering/numbering.h"
#include "test-suite/unit/support/graphs.h"
#include "test-suite/unit/support/scratch.h"

#define MOST_ITEMS 12 /* of each kind in a random function */
#define MOST_BLOCK_LINES 4

cobra_function bare_function(const char *name, cobra_graph graph) {
    cobra_error error = {""};
    bool *cut = no_cuts(&graph);
    uint32_t *order = scratch_array(graph.node_count, sizeof *order);
    require(cobra_graph_sort(&graph, cut, order, &error), error.message);
    cobra_numbering *numbering = cobra_numbering_new(&graph, cut, &error);
    require(numbering, error.message);
    cobra_block *blocks = scratch_array(graph.node_count, sizeof *blocks);
    for (uint32_t i = 0; i < graph.node_count; i++)
        blocks[i].loop = blocks[i].branch_access = COBRA_NO_INDEX;
    cobra_function function = {.name = name,
                               .id = XXH3_64bits(name, strlen(name)),
                               .graph = graph,
                               .cut = cut,
                               .path_count = (uint32_t)cobra_numbering_path_count(numbering),
                               .blocks = blocks};
    cobra_numbering_free(numbering);
    return function;
}

static uint32_t random_word(void) {
    return random_below(UINT32_MAX) >> random_below(32);
}

static uint32_t random_optional(uint32_t count) {
    return random_below(count + 1) - 1;
}

static void add_random_locations(cobra_function *function) {
    function->location_count = 1 + random_below(MOST_ITEMS);
    cobra_location *locations = scratch_array(function->location_count, sizeof *locations);
    for (uint32_t i = 0; i < function->location_count; i++) {
        locations[i] = (cobra_location){random_below(2), 0, COBRA_NO_INDEX, COBRA_NO_INDEX};
        locations[i].line = random_word();
        if (i && random_below(2)) {
            locations[i].inlined_at = random_below(i);
            locations[i].inlined_name = 1;
        }
    }
    function->locations = locations;
}

static void add_random_blocks(cobra_function *function) {
    size_t count = function->graph.node_count;
    cobra_block *blocks = scratch_array(count, sizeof *blocks);
    uint32_t *lines = scratch_array(count * MOST_BLOCK_LINES, sizeof *lines), line_count = 0;
    for (cobra_block *block = blocks; block < blocks + count; block++) {
        block->strict_hash = random_word();
        block->loose_hash = (uint16_t)random_word();
        block->branch_hash = (uint16_t)random_word();
        block->size = random_word();
        block->loop = random_optional(function->loop_count);
        block->branch_access = random_optional(function->access_count);
        block->first_line = line_count;
        block->line_count = random_below(MOST_BLOCK_LINES + 1);
        while (line_count < block->first_line + block->line_count)
            lines[line_count++] = random_below(function->location_count);
    }
    function->blocks = blocks;
    function->block_lines = lines;
}

static void add_random_sites(cobra_function *function) {
    function->site_count = random_below(MOST_ITEMS);
    cobra_site *sites = scratch_array(function->site_count, sizeof *sites);
    for (uint32_t i = 0, block = 0; i < function->site_count; i++) {
        block += random_below(function->graph.node_count - block);
        sites[i] = (cobra_site){random_below(MOST_ITEMS), block, COBRA_NO_INDEX};
        sites[i].location = random_optional(function->location_count);
    }
    function->sites = sites;
}

static void add_random_accesses(cobra_function *function) {
    function->access_count = random_below(MOST_ITEMS);
    cobra_access *accesses = scratch_array(function->access_count, sizeof *accesses);
    for (uint32_t i = 0, block = 0; i < function->access_count; i++) {
        block += random_below(function->graph.node_count - block);
        accesses[i].block = block;
        accesses[i].location = random_optional(function->location_count);
        accesses[i].reads = random_below(2);
        accesses[i].writes = random_below(2);
        accesses[i].is_atomic = random_below(2);
    }
    function->accesses = accesses;
}

static void add_random_loops(cobra_function *function) {
    function->loop_count = random_below(MOST_ITEMS);
    cobra_loop *loops = scratch_array(function->loop_count, sizeof *loops);
    for (uint32_t i = 0; i < function->loop_count; i++) {
        loops[i].header = random_below(function->graph.node_count);
        loops[i].parent = random_optional(i);
        loops[i].location = random_optional(function->location_count);
    }
    function->loops = loops;
}

static void add_random_traits(cobra_function *function) {
    cobra_block_traits *blocks = scratch_array(function->graph.node_count, sizeof *blocks);
    cobra_access_traits *accesses = scratch_array(function->access_count, sizeof *accesses);
    for (uint32_t i = 0; i < function->graph.node_count; i++)
        blocks[i] = (cobra_block_traits){random_word(), random_below(3), random_below(2)};
    for (uint32_t i = 0; i < function->access_count; i++)
        accesses[i] = (cobra_access_traits){random_below(COBRA_ADDRESS_PATTERNS),
                                            random_below(COBRA_LONGEST_STEP + 1),
                                            random_below(COBRA_DEEPEST_SWEEP + 1)};
    function->block_traits = blocks;
    function->access_traits = accesses;
}

cobra_function random_function(const char *name) {
    cobra_function function = bare_function(name, random_graph(1 + random_below(MOST_ITEMS)));
    function.linkage = (cobra_linkage)random_below(COBRA_LINKAGE_SHARED + 1);
    function.source_hash = random_word();
    function.shape_hash = function.id * random_word();
    function.file = random_below(2);
    function.line = random_word();
    function.has_entry_counter = random_below(2);
    add_random_locations(&function);
    add_random_accesses(&function);
    add_random_loops(&function);
    add_random_blocks(&function);
    add_random_sites(&function);
    if (random_below(2))
        add_random_traits(&function);
    return function;
}

cobra_unit unit_of(const char *path, const cobra_function *functions, uint32_t count) {
    const char **strings = scratch_array(2, sizeof *strings);
    strings[0] = path;
    strings[1] = "helper";
    cobra_function *copies = scratch_array(count, sizeof *copies);
    for (uint32_t i = 0; i < count; i++)
        copies[i] = functions[i];
    return (cobra_unit){.path = path,
                        .module_name = basename(path),
                        .string_count = 2,
                        .strings = strings,
                        .function_count = count,
                        .functions = copies};
}

cobra_unit sample_unit(const char *path) {
    static const cobra_site sites[] = {{COBRA_SITE_CALL_TARGET, 1, COBRA_NO_INDEX},
                                       {COBRA_SITE_SELECT, 1, COBRA_NO_INDEX}};
    cobra_function functions[] = {bare_function("branch", parse_graph("1 2; 2;")),
                                  bare_function("loop", parse_graph("1; 1 2;"))};
    functions[1].has_entry_counter = true;
    functions[1].site_count = 2;
    functions[1].sites = sites;
    return unit_of(path, functions, 2);
}

cobra_buffer describe(cobra_unit unit) {
    cobra_error error = {""};
    cobra_buffer description = {0};
    description.bytes = cobra_unit_encode(&unit, &description.size, &error);
    require(description.bytes, error.message);
    return scratch_keep(description);
}

void reseal_description(uint8_t *bytes, size_t size) {
    uint32_t stated = (uint32_t)size;
    memcpy(bytes + offsetof(cobra_unit_header, size), &stated, sizeof stated);
    uint64_t checksum = XXH3_64bits(bytes + sizeof checksum, size - sizeof checksum);
    memcpy(bytes, &checksum, sizeof checksum);
}
