/* The kinds of path profile, as -fcobra-paths spells them. */
#ifndef COBRA_PATH_NUMBERING_KINDS_H
#define COBRA_PATH_NUMBERING_KINDS_H

#include <stdint.h>

#include "support/error.h"

/* Profiles store these numbers. */
typedef enum {
    COBRA_PATHS_ACYCLIC,
    COBRA_PATHS_RUNS, /* k:N */
    COBRA_PATHS_CYCLIC,
    COBRA_PATHS_PREFERENTIAL,
    COBRA_PATHS_SELECTED,
    COBRA_PATHS_TRACE,
} cobra_path_kind;

/* Each further path multiplies the distinct runs; past this they outgrow any table. */
#define COBRA_LONGEST_RUN 16

typedef struct {
    cobra_path_kind kind;
    uint32_t run_length; /* the N of k:N */
    const char *file;    /* of preferential and selected; it points into the text */
    bool is_ring;        /* trace:ring */
} cobra_path_choice;

/* A failure lists the valid kinds. */
bool cobra_path_choice_parse(const char *text, cobra_path_choice *choice, cobra_error *error);

/* Reads the value of -fcobra-path-memory, such as "16M". The result is a power of two. */
bool cobra_path_memory_parse(const char *text, uint32_t *bytes, cobra_error *error);

/* "acyclic", "k", and so on. */
const char *cobra_path_kind_name(cobra_path_kind kind);

/* Whether counters are given to listed paths alone, and not to every id. */
static inline bool cobra_path_kind_is_listed(cobra_path_kind kind) {
    return kind == COBRA_PATHS_PREFERENTIAL || kind == COBRA_PATHS_SELECTED;
}

static inline bool cobra_path_kind_has_sequences(cobra_path_kind kind) {
    return kind == COBRA_PATHS_RUNS || kind == COBRA_PATHS_CYCLIC || kind == COBRA_PATHS_SELECTED;
}

/* The ids of consecutive paths of one call. */
typedef struct {
    uint32_t length;
    const uint32_t *ids;
} cobra_sequence;

#endif
