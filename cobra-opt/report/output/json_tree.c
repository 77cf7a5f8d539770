#include "cobra-opt/report/output/json_tree.h"

#include <libiberty/libiberty.h>

#include "cobra-opt/report/output/print.h"

static void require(bool had_memory) {
    if (!had_memory)
        xmalloc_failed(sizeof(json_object *));
}

json_object *cobra_set(json_object *object, const char *key, json_object *value) {
    require(cobra_json_set(object, key, value));
    return value;
}

json_object *cobra_push(json_object *array, json_object *value) {
    require(cobra_json_append(array, value));
    return value;
}

void cobra_set_count(json_object *object, const char *key, uint64_t count) {
    cobra_set(object, key, json_object_new_uint64(count));
}

void cobra_push_count(json_object *array, uint64_t count) {
    cobra_push(array, json_object_new_uint64(count));
}

void cobra_set_real(json_object *object, const char *key, double value) {
    cobra_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.9g", value);
    cobra_set(object, key, json_object_new_double_s(value, figure.text));
}

void cobra_emit(FILE *out, const char *before, json_object *value) {
    require(cobra_json_write(out, before, value));
}
