/* The sequences and the new paths of an entry, over all of its variants. */
#ifndef COBRA_OPT_REPORT_MODEL_SEQUENCE_LIST_H
#define COBRA_OPT_REPORT_MODEL_SEQUENCE_LIST_H

#include "analysis/sequences.h"
#include "cobra-opt/report/model/catalog.h"

typedef struct {
    const cobra_variant *variant;
    const cobra_sequence_count *counted;
} cobra_entry_sequence;

typedef struct {
    cobra_path_kind kind; /* acyclic if it can have no sequences */
    size_t count;
    cobra_entry_sequence *items; /* most frequent first */
    uint64_t total, dropped;     /* as in cobra_sequences */
    size_t variant_count;
    cobra_sequences *by_variant;
} cobra_sequence_list;

/* Clear the list either way. */
bool cobra_sequence_list_fill(cobra_sequence_list *list, const cobra_entry *entry,
                              cobra_error *error);
void cobra_sequence_list_clear(cobra_sequence_list *list);

bool cobra_entry_is_preferential(const cobra_entry *entry);

/* Whether a preferential build ran the path, and its training had not. */
bool cobra_path_is_new(const cobra_entry_path *path);

#endif
