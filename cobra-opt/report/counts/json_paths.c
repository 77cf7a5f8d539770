#include "cobra-opt/report/counts/json_paths.h"

#include "cobra-opt/report/model/lines.h"

json_object *cobra_json_lines(const cobra_variant *variant, uint64_t id) {
    json_object *lines = json_object_new_array();
    cobra_line_walk walk = cobra_walk_lines(variant, id);
    bool ok = true;
    for (uint32_t line; ok && (line = cobra_next_line_number(&walk));)
        ok = cobra_json_append(lines, json_object_new_int64(line));
    return cobra_json_if_whole(lines, ok);
}

json_object *cobra_json_path(const cobra_entry_path *path) {
    json_object *object = json_object_new_object();
    bool ok = cobra_json_set(object, "count", json_object_new_uint64(path->count)) &&
              cobra_json_set(object, "lines", cobra_json_lines(path->variant, path->id));
    return cobra_json_if_whole(object, ok);
}
