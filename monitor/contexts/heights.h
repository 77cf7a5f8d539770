/* Infers a call path from a function and the height of its frame in one thread's stack. The map is
 * learned from the few samples that copy all of the stack. */
#ifndef COBRA_MONITOR_CONTEXTS_HEIGHTS_H
#define COBRA_MONITOR_CONTEXTS_HEIGHTS_H

#include "binary/unwind/unwind.h"
#include "profile/observations/contexts.h"

/* Zero it, then set `contexts`, to which it adds, and the `code` that its stacks are walked by. */
typedef struct {
    cobra_contexts *contexts;
    const cobra_code_map *code;
    struct cobra_height *heights;
    uint64_t full_stacks; /* how many it has had */
} cobra_height_map;

void cobra_height_map_clear(cobra_height_map *map);

typedef struct {
    const cobra_context *context; /* NULL if nothing is known */
    cobra_context_certainty certainty;
} cobra_inference;

/* The context of a walk's innermost frame. The callers of its last frame are inferred, unless the
 * walk is whole. The map learns from a full-stack sample, whose walk is as long as any will be. */
cobra_inference cobra_infer_context(cobra_height_map *map, const cobra_walk *walk,
                                    bool is_full_stack);

#endif
