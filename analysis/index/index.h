/* Reads from a profile only what one compile needs. The reader finds functions by their file, their
 * name and body, or their id, and loads them into an excerpt: a profile in which each is a unit. */
#ifndef COBRA_ANALYSIS_INDEX_INDEX_H
#define COBRA_ANALYSIS_INDEX_INDEX_H

#include "analysis/index/pages.h"
#include "analysis/index/summary.h"

typedef struct cobra_index cobra_index;

/* The index of a folder or sealed file: the file's own, or a cached one, or else a new one.
 * `afresh` makes a new one in any case. That mends a damaged cache, or names the damaged file. */
cobra_index *cobra_index_open(const char *path, bool afresh, cobra_error *error);

/* Frees the excerpt too. After any failure an index may only be closed. */
void cobra_index_close(cobra_index *index);

const cobra_summary *cobra_index_summary(const cobra_index *index);

/* What a function says about the file that lists it. Stored indexes hold these numbers. */
typedef enum {
    COBRA_ROLE_ABSORBED, /* it has no counts, and no place */
    COBRA_ROLE_COMMON,   /* inline, a template or from a header: other files may hold it too */
    COBRA_ROLE_STATIC,
    COBRA_ROLE_EXTERNAL,
} cobra_role;

typedef struct {
    uint32_t name_hash, source_hash; /* as in a cobra_absorbed_function */
    cobra_role role;
    cobra_place place;
} cobra_listed_function;

/* Whether the name is that of a C or C++ file, and not of a header. */
bool cobra_is_source_file(const char *path);

/* One build of one file. */
typedef struct {
    const char *path, *module_name;
    bool is_selected; /* it counted only selected paths, and no build counted all */
    size_t function_count;
    const cobra_listed_function *functions;
} cobra_listed_file;

/* The file lasts for the call, which must not use the index. */
typedef void cobra_file_visitor(void *context, const cobra_listed_file *file);

/* Visits the builds of all files whose path ends in the same name as `path`. */
bool cobra_index_visit_files(cobra_index *index, const char *path, cobra_file_visitor *visit,
                             void *context, cobra_error *error);

/* These append places, and very rarely that of another function. A name and body
 * that many files define for themselves identify nothing, and are not found. */
bool cobra_index_find_body(cobra_index *index, const char *name, uint32_t source_hash,
                           cobra_places *places, cobra_error *error);
bool cobra_index_find_target(cobra_index *index, uint64_t id, cobra_places *places,
                             cobra_error *error);

/* Adds the functions at these places to the excerpt, unless it has them, and empties `places`. */
bool cobra_index_load(cobra_index *index, cobra_places *places, cobra_error *error);

/* The functions loaded so far, with their counts and facts. The facts of all others are summed
 * under unit 0, so shares of the program's time come out as in the whole profile. Copies of an
 * inline function are summed, and belong to no path. It is valid until the next load. */
cobra_profile *cobra_index_excerpt(cobra_index *index, cobra_error *error);

#endif
