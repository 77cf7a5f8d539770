/* A path in JSON. Each returns NULL if memory runs out. */
#ifndef COBRA_OPT_REPORT_COUNTS_JSON_PATHS_H
#define COBRA_OPT_REPORT_COUNTS_JSON_PATHS_H

#include "cobra-opt/report/model/catalog.h"
#include "cobra-opt/report/output/json_values.h"

json_object *cobra_json_lines(const cobra_variant *variant, uint64_t id);

/* Its count and its lines. */
json_object *cobra_json_path(const cobra_entry_path *path);

#endif
