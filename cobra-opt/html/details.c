/* A function's graphs, paths and source text. The script derives all other counts from the paths'.
 */
#include <stdlib.h>

#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/counts/branches.h"
#include "cobra-opt/report/counts/outcomes.h"
#include "cobra-opt/report/counts/sequences.h"
#include "cobra-opt/report/counts/values.h"
#include "cobra-opt/report/output/print.h"
#include "cobra-opt/report/output/text_buffer.h"

#define WIDEST_LINE 200
#define LONGEST_WHOLE_FUNCTION 400 /* in lines; a longer one keeps those near its code */
#define CONTEXT_LINES 2
#define SHOWN_SEQUENCES 5

typedef struct {
    const cobra_record *record;
    cobra_sources *sources;
    json_object *files; /* by the index of a string: its path, and some lines by number */
} source_keeper;

static json_object *member(json_object *object, uint64_t number, bool *is_new) {
    cobra_figure key;
    snprintf(key.text, sizeof key.text, "%llu", (unsigned long long)number);
    json_object *found = json_object_object_get(object, key.text);
    *is_new = !found;
    return found ? found : cobra_set(object, key.text, json_object_new_object());
}

static void keep_lines(const source_keeper *self, uint32_t file, uint32_t first, uint64_t last) {
    const char *path = self->record->unit->strings[file];
    bool is_new;
    json_object *kept = member(self->files, file, &is_new);
    if (is_new)
        cobra_set(kept, "path", cobra_json_text(path));
    /* Asking for the first line even past the end is what notices a file that shrank. */
    uint32_t length = first ? cobra_source_length(self->sources, path) : 0;
    for (uint32_t line = first; first && line <= last && (line <= length || line == first);
         line++) {
        cobra_figure key;
        snprintf(key.text, sizeof key.text, "%u", line);
        if (json_object_object_get(kept, key.text))
            continue;
        char *text = cobra_source_text(self->sources, self->record->unit, path, line, WIDEST_LINE);
        if (text)
            cobra_set(kept, key.text, cobra_json_text(text));
        free(text);
    }
}

static json_object *new_files(const cobra_record *record, cobra_sources *sources) {
    const cobra_function *function = record->function;
    source_keeper self = {record, sources, json_object_new_object()};
    uint32_t last = function->line;
    for (uint32_t i = 0; i < function->location_count; i++) {
        const cobra_location *place = &function->locations[i];
        uint32_t context = place->inlined_at == COBRA_NO_INDEX ? CONTEXT_LINES : 0;
        keep_lines(&self, place->file, place->line, (uint64_t)place->line + context);
        if (place->line > context)
            keep_lines(&self, place->file, place->line - context, place->line);
        if (context && place->file == function->file && place->line > last)
            last = place->line;
    }
    keep_lines(&self, function->file, function->line,
               last - function->line < LONGEST_WHOLE_FUNCTION ? last : function->line);
    return self.files;
}

/* Rows of a file and a line; for inlined code, also the place in the function's own code. */
static json_object *new_places(const cobra_function *function) {
    json_object *places = json_object_new_array();
    for (uint32_t i = 0; i < function->location_count; i++) {
        json_object *place = cobra_push(places, json_object_new_array());
        cobra_push_count(place, function->locations[i].file);
        cobra_push_count(place, function->locations[i].line);
        if (function->outermost[i] != i)
            cobra_push_count(place, function->outermost[i]);
    }
    return places;
}

/* Rows of a block's size, and then its places. */
static json_object *new_blocks(const cobra_function *function) {
    json_object *blocks = json_object_new_array();
    for (uint32_t node = 0; node < function->graph.node_count; node++) {
        const cobra_block *block = &function->blocks[node];
        json_object *row = cobra_push(blocks, json_object_new_array());
        cobra_push_count(row, block->size);
        for (uint32_t i = 0; i < block->line_count; i++)
            cobra_push_count(row, function->block_lines[block->first_line + i]);
    }
    return blocks;
}

/* Rows of a source, a target, and whether the edge is cut. */
static json_object *new_edges(const cobra_function *function) {
    const cobra_graph *graph = &function->graph;
    json_object *edges = json_object_new_array();
    for (uint32_t node = 0; node < graph->node_count; node++) {
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
            json_object *row = cobra_push(edges, json_object_new_array());
            cobra_push_count(row, node);
            cobra_push_count(row, graph->target[edge]);
            cobra_push_count(row, function->cut[edge]);
        }
    }
    return edges;
}

/* Rows of a path's id, its first block, and then its edges. */
static json_object *new_paths(const cobra_variant *variant) {
    json_object *paths = json_object_new_array();
    for (size_t i = 0; i < variant->record.path_count; i++) {
        cobra_path path = cobra_numbering_decode(variant->numbering, variant->record.paths[i].id);
        json_object *row = cobra_push(paths, json_object_new_array());
        cobra_push_count(row, variant->record.paths[i].id);
        cobra_push_count(row, path.first_node);
        for (uint32_t step = 0; step < path.edge_count; step++)
            cobra_push_count(row, path.edges[step]);
    }
    return paths;
}

static json_object *new_variant(const cobra_variant *variant, cobra_sources *sources) {
    const cobra_function *function = variant->record.function;
    json_object *item = json_object_new_object();
    cobra_set(item, "shape", cobra_json_text(cobra_count_figure(function->shape_hash).text));
    cobra_set_count(item, "file", function->file);
    cobra_set_count(item, "line", function->line);
    cobra_set(item, "files", new_files(&variant->record, sources));
    cobra_set(item, "places", new_places(function));
    cobra_set(item, "blocks", new_blocks(function));
    cobra_set(item, "edges", new_edges(function));
    cobra_set(item, "paths", new_paths(variant));
    return item;
}

bool cobra_add_page_details(json_object *function, cobra_html_writer *writer,
                            const cobra_entry *entry, cobra_error *error) {
    json_object *variants = cobra_set(function, "variants", json_object_new_array());
    for (const cobra_variant *variant = entry->variants;
         variant < entry->variants + entry->variant_count; variant++)
        cobra_push(variants, variant->record.path_count ? new_variant(variant, &writer->sources)
                                                        : json_object_new_object());
    cobra_text_buffer text;
    FILE *out = cobra_text_buffer_open(&text);
    cobra_report report = {.catalog = writer->profile->catalog,
                           .findings = writer->profile->findings,
                           .most_paths = SHOWN_SEQUENCES};
    bool ok = cobra_print_sequences(out, &report, entry, error) &&
              cobra_print_correlations(out, entry, error) &&
              cobra_print_outcomes(out, entry, &writer->profile->findings->facts, error);
    cobra_print_values(out, writer->profile->catalog, entry);
    cobra_set(function, "findings", cobra_json_text(cobra_text_buffer_close(&text)));
    free(text.text);
    return ok;
}
