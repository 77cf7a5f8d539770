/* The file of -fcobra-paths=selected:FILE. Each line names a path, or a sequence of them:
 *
 *     FUNCTION FILE: LINE... [@ID] [| LINE... [@ID]]...      # a comment
 */
#ifndef COBRA_ANALYSIS_SELECTION_H
#define COBRA_ANALYSIS_SELECTION_H

#include "path-numbering/numbering.h"
#include "profile/units/unit.h"
#include "support/pool.h"
#include "support/vector.h"

#define COBRA_MAX_SELECTION_BYTES (UINT64_C(1) << 24)

typedef struct {
    uint32_t line_count;
    const uint32_t *lines;
    uint32_t id; /* or COBRA_NO_INDEX */
} cobra_selected_path;

typedef struct {
    uint32_t number; /* of its line in the file */
    const char *function, *file;
    uint32_t path_count;
    const cobra_selected_path *paths;
} cobra_selection_entry;

typedef struct {
    size_t count;
    const cobra_selection_entry *entries;
    cobra_pool pool;
} cobra_selection;

/* A message starts with the line's number and a colon, if it is about a line. */
cobra_selection *cobra_selection_parse(const char *text, size_t size, cobra_error *error);
void cobra_selection_free(cobra_selection *selection);

/* Whether `path` ends with these whole parts of a path. */
bool cobra_path_has_ending(const char *path, const char *ending);

/* Finds a function's paths by their source lines. */
typedef struct cobra_path_finder cobra_path_finder;

cobra_path_finder *cobra_path_finder_new(const cobra_function *function, cobra_error *error);
void cobra_path_finder_free(cobra_path_finder *finder);

/* Whether another path has the same lines, or this one has none. */
bool cobra_path_needs_id(const cobra_path_finder *finder, uint32_t id);

typedef COBRA_VECTOR(cobra_sequence) cobra_sequence_vector;

/* Appends each sequence that the entry names; their ids live in `pool`.
 * A path alone stands for all that have its lines. Fails if the entry names none. */
bool cobra_find_selected(cobra_path_finder *finder, const cobra_selection_entry *entry,
                         cobra_sequence_vector *sequences, cobra_pool *pool, cobra_error *error);

#endif
