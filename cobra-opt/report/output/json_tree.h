/* Builds JSON with nothing to check: as with xmalloc, the program ends if memory runs out. */
#ifndef COBRA_OPT_REPORT_OUTPUT_JSON_TREE_H
#define COBRA_OPT_REPORT_OUTPUT_JSON_TREE_H

#include "cobra-opt/report/output/json_values.h"

/* These take over `value`, and return it for the caller to fill. */
json_object *cobra_set(json_object *object, const char *key, json_object *value);
json_object *cobra_push(json_object *array, json_object *value);

void cobra_set_count(json_object *object, const char *key, uint64_t count);
void cobra_push_count(json_object *array, uint64_t count);

/* Keeps nine digits. */
void cobra_set_real(json_object *object, const char *key, double value);

/* Writes `before` and the value, and frees that. */
void cobra_emit(FILE *out, const char *before, json_object *value);

#endif
