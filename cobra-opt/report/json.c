/* Each function is built, written on a line of its own and freed, so memory stays small. */
#include "cobra-opt/report/counts/exceptions.h"
#include "cobra-opt/report/counts/json_paths.h"
#include "cobra-opt/report/counts/sequences.h"
#include "cobra-opt/report/formats.h"
#include "cobra-opt/report/observed/context_view.h"
#include "cobra-opt/report/observed/json_findings.h"
#include "cobra-opt/report/observed/memory.h"
#include "cobra-opt/report/observed/ranks.h"

#define SCHEMA 1

static json_object *new_paths(const cobra_entry *entry, size_t most) {
    json_object *paths = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < entry->path_count && i < most; i++)
        ok = cobra_json_append(paths, cobra_json_path(&entry->paths[i]));
    return cobra_json_if_whole(paths, ok);
}

static json_object *new_function(const cobra_entry *entry, size_t most_paths) {
    json_object *function = json_object_new_object();
    bool ok = cobra_json_set(function, "name", cobra_json_name(entry->linker_name)) &&
              cobra_json_set(function, "file", cobra_json_text(entry->file)) &&
              cobra_json_set(function, "entries", json_object_new_uint64(entry->entries)) &&
              cobra_json_set(function, "paths", new_paths(entry, most_paths));
    return cobra_json_if_whole(function, ok);
}

bool cobra_write_json_report(FILE *out, const cobra_report *report, cobra_error *error) {
    fprintf(out, "{\"schema\":%d,\"functions\":[", SCHEMA);
    for (size_t i = 0; i < report->chosen_count && !ferror(out); i++) {
        json_object *function = new_function(report->chosen[i], report->most_paths);
        if (!cobra_json_add_sequences(function, report->chosen[i], report->most_paths, error)) {
            json_object_put(function);
            return false;
        }
        if (!cobra_json_write(out, i ? ",\n" : "\n", function))
            return cobra_out_of_memory(error);
    }
    fputs("\n]", out);
    if (!cobra_write_json_findings(out, report->findings))
        return cobra_out_of_memory(error);
    if (!cobra_write_json_ranks(out, report, error) ||
        !cobra_write_json_memory(out, report, error) ||
        !cobra_write_json_exceptions(out, report, error))
        return false;
    if (!cobra_write_json_contexts(out, report, error))
        return false;
    fputs("}\n", out);
    return true;
}
