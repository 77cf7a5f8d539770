#include "cobra-opt/explain/mix/mix.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/output/name_match.h"
#include "support/sort.h"

const char *const cobra_mix_kind_names[COBRA_MIX_KINDS] = {
    "integer", "multiply", "divide", "float", "vector", "move",  "branch",
    "jump",    "call",     "atomic", "other", "reads",  "writes"};

static cobra_mix mix_of(const cobra_machine_function *f) {
    cobra_mix mix = {0};
    for (const cobra_machine_block *block = f->blocks; block < f->blocks + f->block_count;
         block++) {
        for (uint32_t i = block->first; i < block->first + block->count; i++) {
            mix.kinds[f->instructions[i].kind] += block->executions;
            mix.kinds[COBRA_MIX_READS] += f->instructions[i].reads * block->executions;
            mix.kinds[COBRA_MIX_WRITES] += f->instructions[i].writes * block->executions;
        }
        mix.instructions += block->count * block->executions;
    }
    return mix;
}

static int most_first(const void *left, const void *right) {
    const cobra_mix *a = left, *b = right;
    int order = COBRA_COMPARE(b->instructions, a->instructions);
    return order ? order : strcmp(a->name, b->name);
}

void cobra_mixes_add(cobra_mixes *mixes, const cobra_code *code, const char *path,
                     bool is_from_branches) {
    mixes->items =
        xrealloc(mixes->items, (mixes->count + code->functions.count) * sizeof *mixes->items);
    for (size_t i = 0; i < code->functions.count; i++) {
        if (!code->functions.items[i].blocks)
            continue;
        cobra_mix mix = mix_of(&code->functions.items[i]);
        if (mix.instructions < 1)
            continue;
        mix.name = xstrdup(code->functions.items[i].name);
        mix.binary = xstrdup(path);
        mix.is_from_branches = is_from_branches;
        mixes->items[mixes->count++] = mix;
    }
    qsort(mixes->items, mixes->count, sizeof *mixes->items, most_first);
}

void cobra_mixes_keep(cobra_mixes *mixes, const char *const *globs, size_t glob_count,
                      size_t most) {
    size_t kept = 0;
    for (size_t i = 0; i < mixes->count; i++) {
        if (kept < most && cobra_name_matches(mixes->items[i].name, globs, glob_count)) {
            mixes->items[kept++] = mixes->items[i];
        } else {
            free(mixes->items[i].name);
            free(mixes->items[i].binary);
        }
    }
    mixes->count = kept;
}

void cobra_mixes_clear(cobra_mixes *mixes) {
    cobra_mixes_keep(mixes, NULL, 0, 0);
    free(mixes->items);
    *mixes = (cobra_mixes){0};
}
