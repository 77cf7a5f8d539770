/* A function's paths in JSON. */
#ifndef COBRA_OPT_REPORT_COUNTS_JSON_PATHS_H
#define COBRA_OPT_REPORT_COUNTS_JSON_PATHS_H

#include "cobra-opt/report/model/catalog.h"
#include "cobra-opt/report/output/json.h"

/* The array of a path's line numbers. */
json_object *cobra_json_lines(const cobra_variant *variant, uint64_t id);

/* Adds "paths"; and "sequences", "dropped" and "new_paths" where the function's kind has them.
 * Each list has `most` items at most. */
bool cobra_json_paths(json_object *function, const cobra_entry *entry, size_t most,
                      cobra_error *error);

#endif
