#include "profile/observations/contexts.h"

#include <stdlib.h>
#include <string.h>

#include "support/saturate.h"
#include "support/sort.h"
#include "support/sparse_hash_table.h"

typedef struct cobra_context_cell {
    cobra_context context; /* first, so that a context leads to its cell */
    UT_hash_handle hh;
} cell;

typedef struct cobra_context_name {
    UT_hash_handle hh;
    char text[];
} known_name;

/* Zero stands for no context. */
static uint64_t id_of(const cobra_context *caller, const char *name) {
    size_t length = strnlen(name, COBRA_MAX_CONTEXT_NAME);
    uint64_t id =
        XXH3_64bits_withSeed(name, length, caller ? caller->id : 0) >> COBRA_CONTEXT_THREAD_BITS;
    return id ? id : 1;
}

static cell *find_cell(const cobra_contexts *contexts, uint64_t id) {
    cell *found;
    HASH_FIND_BYHASHVALUE(hh, contexts->cells, &id, sizeof id, (unsigned)id, found);
    return found;
}

const cobra_context *cobra_contexts_find(const cobra_contexts *contexts, uint64_t id) {
    return (const cobra_context *)find_cell(contexts, id);
}

const cobra_context *cobra_contexts_callee(const cobra_contexts *contexts,
                                           const cobra_context *caller, const char *name) {
    return cobra_contexts_find(contexts, id_of(caller, name));
}

static const char *intern(cobra_contexts *contexts, const char *text) {
    size_t length = strnlen(text, COBRA_MAX_CONTEXT_NAME);
    known_name *name;
    HASH_FIND(hh, contexts->names, text, length, name);
    if (name)
        return name->text;
    if (!(name = calloc(1, sizeof *name + length + 1)))
        return NULL;
    memcpy(name->text, text, length);
    HASH_ADD_KEYPTR(hh, contexts->names, name->text, length, name);
    if (COBRA_HASH_ADDED(name->hh))
        return name->text;
    free(name);
    return NULL;
}

static cell *add_cell(cobra_contexts *contexts, cobra_context context) {
    cell *added = context.name ? malloc(sizeof *added) : NULL;
    if (!added)
        return NULL;
    added->context = context;
    HASH_ADD_BYHASHVALUE(hh, contexts->cells, context.id, sizeof context.id, (unsigned)context.id,
                         added);
    if (COBRA_HASH_ADDED(added->hh))
        return added;
    free(added);
    return NULL;
}

const cobra_context *cobra_contexts_add(cobra_contexts *contexts, const cobra_context *caller,
                                        const char *name, uint32_t frame_bytes,
                                        cobra_error *error) {
    uint64_t id = id_of(caller, name);
    cell *found = find_cell(contexts, id);
    if (!found)
        found = add_cell(contexts, (cobra_context){id, caller, intern(contexts, name),
                                                   caller ? caller->depth + 1 : 1, 0,
                                                   HASH_COUNT(contexts->cells)});
    if (!found) {
        cobra_out_of_memory(error);
        return NULL;
    }
    if (frame_bytes > found->context.frame_bytes)
        found->context.frame_bytes = frame_bytes;
    return &found->context;
}

const cobra_context *cobra_contexts_next(const cobra_contexts *contexts,
                                         const cobra_context *context) {
    return context ? ((const cell *)context)->hh.next : (const void *)contexts->cells;
}

bool cobra_contexts_add_all(cobra_contexts *contexts, const cobra_contexts *more,
                            cobra_error *error) {
    for (const cobra_context *next = NULL; (next = cobra_contexts_next(more, next));) {
        const cobra_context *caller =
            next->caller ? cobra_contexts_find(contexts, next->caller->id) : NULL;
        /* Only ids that collide could make it deeper here than it was there. */
        if (caller && caller->depth == COBRA_MAX_CONTEXT_DEPTH)
            continue;
        if (!cobra_contexts_add(contexts, caller, next->name, next->frame_bytes, error))
            return false;
    }
    return true;
}

size_t cobra_contexts_size(const cobra_contexts *contexts) {
    return HASH_COUNT(contexts->cells);
}

void cobra_contexts_clear(cobra_contexts *contexts) {
    COBRA_HASH_RELEASE(contexts->cells, free);
    COBRA_HASH_RELEASE(contexts->names, free);
}

uint32_t cobra_context_chain(const cobra_context *context,
                             const cobra_context *chain[COBRA_MAX_CONTEXT_DEPTH]) {
    for (const cobra_context *next = context; next; next = next->caller)
        chain[next->depth - 1] = next;
    return context ? context->depth : 0;
}

static int compare_samples(const void *left, const void *right) {
    const cobra_context_sample *a = left, *b = right;
    if (a->context != b->context)
        return !a->context ? -1 : !b->context || a->context->number > b->context->number ? 1 : -1;
    if (a->unit != b->unit)
        return COBRA_COMPARE(a->unit, b->unit);
    return a->point != b->point ? COBRA_COMPARE(a->point, b->point)
                                : COBRA_COMPARE(a->thread, b->thread);
}

static cobra_context_sample sample_of(const cobra_contexts *contexts, const cobra_fact *fact) {
    return (cobra_context_sample){
        .context = cobra_context_of(contexts, fact),
        .thread = cobra_thread_of(fact),
        .point = fact->index,
        .unit = fact->unit,
        .running_ns = fact->kind == COBRA_FACT_CONTEXT_RUNNING ? fact->count : 0,
        .waiting_ns = fact->kind == COBRA_FACT_CONTEXT_WAITING ? fact->count : 0,
        .misses = fact->kind == COBRA_FACT_CONTEXT_MISSES ? fact->count : 0};
}

static size_t join_samples(cobra_context_sample *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_samples);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept || compare_samples(&samples[kept - 1], &samples[i])) {
            samples[kept++] = samples[i];
            continue;
        }
        cobra_accumulate(&samples[kept - 1].running_ns, samples[i].running_ns);
        cobra_accumulate(&samples[kept - 1].waiting_ns, samples[i].waiting_ns);
        cobra_accumulate(&samples[kept - 1].misses, samples[i].misses);
    }
    return kept;
}

cobra_context_sample *cobra_context_samples(const cobra_contexts *contexts,
                                            const cobra_facts *facts, size_t *count,
                                            cobra_error *error) {
    size_t fact_count, found = 0;
    cobra_fact *all = cobra_facts_sorted(facts, &fact_count, error);
    if (!all)
        return NULL;
    for (size_t i = 0; i < fact_count; i++)
        if (cobra_fact_names_context(&all[i]))
            all[found++] = all[i];
    cobra_context_sample *samples = calloc(found + 1, sizeof *samples);
    for (size_t i = 0; samples && i < found; i++)
        samples[i] = sample_of(contexts, &all[i]);
    free(all);
    if (samples)
        *count = join_samples(samples, found);
    else
        cobra_out_of_memory(error);
    return samples;
}
