/* Builds JSON values. Each function takes over the `value` that it is given, which is NULL if
 * memory ran out, so that a caller may check once. */
#ifndef COBRA_OPT_REPORT_OUTPUT_JSON_VALUES_H
#define COBRA_OPT_REPORT_OUTPUT_JSON_VALUES_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

bool cobra_json_set(json_object *object, const char *key, json_object *value);
bool cobra_json_append(json_object *array, json_object *value);
json_object *cobra_json_if_whole(json_object *value, bool is_whole);

/* Writes `before`, and the value on one line. */
bool cobra_json_write(FILE *out, const char *before, json_object *value);

/* Strings of any bytes: as they are, and as a demangled name. */
json_object *cobra_json_text(const char *bytes);
json_object *cobra_json_name(const char *linker_name);

#endif
