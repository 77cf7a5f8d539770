#include "cobra-opt/report/output/json_values.h"

#include <stdlib.h>

#include "cobra-opt/report/output/safe_text.h"

bool cobra_json_set(json_object *object, const char *key, json_object *value) {
    if (object && value && !json_object_object_add(object, key, value))
        return true;
    json_object_put(value);
    return false;
}

bool cobra_json_append(json_object *array, json_object *value) {
    if (array && value && !json_object_array_add(array, value))
        return true;
    json_object_put(value);
    return false;
}

json_object *cobra_json_if_whole(json_object *value, bool is_whole) {
    if (is_whole)
        return value;
    json_object_put(value);
    return NULL;
}

bool cobra_json_write(FILE *out, const char *before, json_object *value) {
    const char *text =
        value ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    bool ok = text;
    if (ok)
        fprintf(out, "%s%s", before, text);
    json_object_put(value);
    return ok;
}

json_object *cobra_json_text(const char *bytes) {
    char *text = cobra_valid_text(bytes);
    json_object *string = json_object_new_string(text);
    free(text);
    return string;
}

json_object *cobra_json_name(const char *linker_name) {
    char *name = cobra_demangle(linker_name);
    json_object *string = cobra_json_text(name);
    free(name);
    return string;
}
