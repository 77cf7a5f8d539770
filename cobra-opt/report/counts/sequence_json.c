#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/report/counts/json_paths.h"
#include "cobra-opt/report/counts/sequences.h"
#include "cobra-opt/report/model/sequence_list.h"

/* A long call names each path many times, so each has one array of lines, which is shared. */
static json_object *new_sequence(const cobra_entry_sequence *item, json_object **lines) {
    json_object *paths = json_object_new_array(), *sequence = json_object_new_object();
    bool ok = true;
    for (uint32_t i = 0; ok && i < item->counted->paths.length; i++) {
        uint32_t id = item->counted->paths.ids[i];
        if (!lines[id])
            lines[id] = cobra_json_lines(item->variant, id);
        ok = cobra_json_append(paths, json_object_get(lines[id]));
    }
    ok &= cobra_json_set(sequence, "count", json_object_new_uint64(item->counted->count));
    return cobra_json_if_whole(sequence, cobra_json_set(sequence, "paths", paths) && ok);
}

static json_object *new_sequences(const cobra_sequence_list *list, const cobra_entry *entry,
                                  size_t most) {
    json_object *sequences = json_object_new_array();
    json_object ***lines = xcalloc(entry->variant_count, sizeof *lines);
    for (size_t i = 0; i < entry->variant_count; i++)
        lines[i] = xcalloc(entry->variants[i].record.function->path_count, sizeof(json_object *));
    bool ok = true;
    for (size_t i = 0; ok && i < list->count && i < most; i++)
        ok = cobra_json_append(
            sequences,
            new_sequence(&list->items[i], lines[list->items[i].variant - entry->variants]));
    for (size_t i = 0; i < entry->variant_count; i++) {
        for (uint32_t id = 0; id < entry->variants[i].record.function->path_count; id++)
            json_object_put(lines[i][id]);
        free(lines[i]);
    }
    free(lines);
    return cobra_json_if_whole(sequences, ok);
}

static json_object *new_unseen_paths(const cobra_entry *entry, size_t most) {
    json_object *paths = json_object_new_array();
    bool ok = true;
    for (size_t i = 0, shown = 0; ok && i < entry->path_count && shown < most; i++) {
        if (!cobra_path_is_new(&entry->paths[i]))
            continue;
        ok = cobra_json_append(paths, cobra_json_path(&entry->paths[i]));
        shown++;
    }
    return cobra_json_if_whole(paths, ok);
}

bool cobra_json_add_sequences(json_object *function, const cobra_entry *entry, size_t most,
                              cobra_error *error) {
    cobra_sequence_list list;
    bool is_read = cobra_sequence_list_fill(&list, entry, error), ok = is_read;
    if (ok && list.kind)
        ok = cobra_json_set(function, "sequences", new_sequences(&list, entry, most)) &&
             cobra_json_set(function, "dropped", json_object_new_uint64(list.dropped));
    if (ok && cobra_entry_is_preferential(entry))
        ok = cobra_json_set(function, "new_paths", new_unseen_paths(entry, most));
    cobra_sequence_list_clear(&list);
    return ok || (is_read && cobra_out_of_memory(error));
}
