/* Each function is built, written on a line of its own and freed, so memory stays small. */
#include <json-c/json.h>
#include <stdlib.h>

#include "cobra-opt/report/formats.h"
#include "cobra-opt/report/lines.h"
#include "cobra-opt/report/safe_text.h"

#define SCHEMA 1

/* These take `value`, which is NULL if memory ran out. */

static bool set(json_object *object, const char *key, json_object *value) {
    if (object && value && !json_object_object_add(object, key, value))
        return true;
    json_object_put(value);
    return false;
}

static bool append(json_object *array, json_object *value) {
    if (array && value && !json_object_array_add(array, value))
        return true;
    json_object_put(value);
    return false;
}

static json_object *whole_or_null(json_object *value, bool is_whole) {
    if (is_whole)
        return value;
    json_object_put(value);
    return NULL;
}

static json_object *new_text(const char *bytes) {
    char *text = cobra_valid_text(bytes);
    json_object *string = json_object_new_string(text);
    free(text);
    return string;
}

static json_object *new_lines(const cobra_entry_path *path) {
    json_object *lines = json_object_new_array();
    cobra_line_walk walk = cobra_walk_lines(path->variant, path->id);
    bool ok = true;
    for (uint32_t line; ok && (line = cobra_next_line_number(&walk));)
        ok = append(lines, json_object_new_int64(line));
    return whole_or_null(lines, ok);
}

static json_object *new_paths(const cobra_entry *entry, size_t most) {
    json_object *paths = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < entry->path_count && i < most; i++) {
        json_object *path = json_object_new_object();
        ok = set(path, "count", json_object_new_uint64(entry->paths[i].count)) &&
             set(path, "lines", new_lines(&entry->paths[i]));
        ok = append(paths, whole_or_null(path, ok));
    }
    return whole_or_null(paths, ok);
}

static json_object *new_function(const cobra_entry *entry, size_t most_paths) {
    json_object *function = json_object_new_object();
    char *name = cobra_demangle(entry->linker_name);
    bool ok = set(function, "name", new_text(name)) &&
              set(function, "file", new_text(entry->file)) &&
              set(function, "entries", json_object_new_uint64(entry->entries)) &&
              set(function, "paths", new_paths(entry, most_paths));
    free(name);
    return whole_or_null(function, ok);
}

bool cobra_write_json_report(FILE *out, const cobra_report *report, cobra_error *error) {
    fprintf(out, "{\"schema\":%d,\"functions\":[", SCHEMA);
    for (size_t i = 0; i < report->chosen_count && !ferror(out); i++) {
        json_object *function = new_function(report->chosen[i], report->most_paths);
        const char *text =
            function ? json_object_to_json_string_ext(function, JSON_C_TO_STRING_NOSLASHESCAPE)
                     : NULL;
        if (text)
            fprintf(out, "%s\n%s", i ? "," : "", text);
        json_object_put(function);
        if (!text)
            return cobra_out_of_memory(error);
    }
    fputs("\n]}\n", out);
    return true;
}
