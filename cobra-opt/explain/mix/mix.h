/* How many machine instructions of each kind each function ran. All of it is estimated. */
#ifndef COBRA_OPT_EXPLAIN_MIX_MIX_H
#define COBRA_OPT_EXPLAIN_MIX_MIX_H

#include "cobra-opt/explain/mix/code.h"
#include "profile/records.h"

typedef struct {
    char *name, *binary;
    bool is_from_branches; /* else from path counts */
    double instructions, kinds[COBRA_MIX_KINDS];
} cobra_mix;

/* A zeroed list is empty. */
typedef struct {
    size_t count;
    cobra_mix *items; /* most instructions first */
} cobra_mixes;

extern const char *const cobra_mix_kind_names[COBRA_MIX_KINDS];

/* Adds the functions of `code` whose blocks have executions. */
void cobra_mixes_add(cobra_mixes *mixes, const cobra_code *code, const char *path,
                     bool is_from_branches);

/* Keeps the first `most` of those that --function would choose. */
void cobra_mixes_keep(cobra_mixes *mixes, const char *const *globs, size_t glob_count, size_t most);
void cobra_mixes_clear(cobra_mixes *mixes);

/* Adds those of an instrumented binary, by the counts of its profile. */
bool cobra_mix_by_paths(cobra_mixes *mixes, const char *path, const cobra_records *records,
                        cobra_error *error);

/* Adds those of any binaries, by a `perf record -b` file. */
bool cobra_mix_by_branches(cobra_mixes *mixes, const char *recording, cobra_error *error);

#endif
