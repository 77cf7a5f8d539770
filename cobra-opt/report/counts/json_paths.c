#include "cobra-opt/report/counts/json_paths.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/model/sequence_list.h"

json_object *cobra_json_lines(const cobra_variant *variant, uint64_t id) {
    json_object *lines = json_object_new_array();
    cobra_line_walk walk = cobra_walk_lines(variant, id);
    for (uint32_t line; (line = cobra_next_line_number(&walk));)
        cobra_json_count(lines, NULL, line);
    return lines;
}

static void add_paths(json_object *list, const cobra_entry *entry, size_t most, bool only_new) {
    for (size_t i = 0; i < entry->path_count && json_object_array_length(list) < most; i++) {
        const cobra_entry_path *path = &entry->paths[i];
        if (only_new && !cobra_path_is_new(path))
            continue;
        json_object *item = cobra_json_object(list, NULL);
        cobra_json_count(item, "count", path->count);
        cobra_json_add(item, "lines", cobra_json_lines(path->variant, path->id));
    }
}

/* A long call names each path many times, so all share one array of its `lines`, kept by id. */
static void add_sequence(json_object *list, const cobra_entry_sequence *item, json_object **lines) {
    json_object *sequence = cobra_json_object(list, NULL);
    cobra_json_count(sequence, "count", item->counted->count);
    json_object *paths = cobra_json_array(sequence, "paths");
    for (uint32_t i = 0; i < item->counted->paths.length; i++) {
        uint32_t id = item->counted->paths.ids[i];
        lines[id] = lines[id] ? json_object_get(lines[id]) : cobra_json_lines(item->variant, id);
        cobra_json_add(paths, NULL, lines[id]);
    }
}

static void add_sequences(json_object *function, const cobra_sequence_list *list,
                          const cobra_entry *entry, size_t most) {
    json_object *sequences = cobra_json_array(function, "sequences");
    json_object ***lines = xcalloc(entry->variant_count, sizeof *lines);
    for (size_t i = 0; i < entry->variant_count; i++)
        lines[i] = xcalloc(entry->variants[i].record.function->path_count, sizeof(json_object *));
    for (size_t i = 0; i < list->count && i < most; i++)
        add_sequence(sequences, &list->items[i], lines[list->items[i].variant - entry->variants]);
    for (size_t i = 0; i < entry->variant_count; i++)
        free(lines[i]);
    free(lines);
    cobra_json_count(function, "dropped", list->dropped);
}

bool cobra_json_paths(json_object *function, const cobra_entry *entry, size_t most,
                      cobra_error *error) {
    add_paths(cobra_json_array(function, "paths"), entry, most, false);
    cobra_sequence_list list;
    bool ok = cobra_sequence_list_fill(&list, entry, error);
    if (ok && list.kind)
        add_sequences(function, &list, entry, most);
    if (cobra_entry_is_preferential(entry))
        add_paths(cobra_json_array(function, "new_paths"), entry, most, true);
    cobra_sequence_list_clear(&list);
    return ok;
}
