#include "monitor/contexts/heights.h"

#include <stdlib.h>

#include "monitor/contexts/tree.h"
#include "support/sparse_hash_table.h"

/* 3 MB a thread. A full map starts afresh. */
enum { MOST_HEIGHTS = 1 << 15 };

/* Serves a frame at a new height, as under alloca or in a deeper recursion. */
#define ANY_HEIGHT 0

/* A thread's stack does not move, so the address of a frame's top stands for its height. */
typedef struct {
    const char *function;
    uint64_t top;
} height_key;

typedef struct cobra_height {
    height_key key;
    uint64_t caller; /* the id of the context that was seen last, or zero for none */
    cobra_context_certainty certainty;
    bool recurs;         /* one full-stack sample has shown it twice */
    uint64_t full_stack; /* the last that showed it */
    UT_hash_handle hh;
} height;

void cobra_height_map_clear(cobra_height_map *map) {
    COBRA_HASH_RELEASE(map->heights, free);
}

static height *find(const cobra_height_map *map, height_key key) {
    height *found;
    HASH_FIND(hh, map->heights, &key, sizeof key, found);
    return found;
}

static height *add(cobra_height_map *map, height_key key) {
    if (HASH_COUNT(map->heights) == MOST_HEIGHTS)
        cobra_height_map_clear(map);
    height *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    *added = (height){.key = key, .certainty = COBRA_CONTEXT_UNKNOWN};
    HASH_ADD(hh, map->heights, key, sizeof key, added);
    if (COBRA_HASH_ADDED(added->hh))
        return added;
    free(added);
    return NULL;
}

/* A chain that reaches no end is better than none, and gives way to any that does. */
static void learn(cobra_height_map *map, height_key key, cobra_inference caller) {
    height *known = find(map, key);
    if (!known && !(known = add(map, key)))
        return;
    known->recurs |= known->full_stack == map->full_stacks;
    known->full_stack = map->full_stacks;
    uint64_t id = caller.context ? caller.context->id : 0;
    if (known->certainty == COBRA_CONTEXT_UNKNOWN)
        known->certainty =
            caller.certainty == COBRA_CONTEXT_UNWOUND ? COBRA_CONTEXT_INFERRED : caller.certainty;
    else if (caller.certainty == COBRA_CONTEXT_UNKNOWN)
        return;
    else if (known->caller != id)
        known->certainty = COBRA_CONTEXT_AMBIGUOUS;
    known->caller = id;
}

static cobra_inference infer_caller(cobra_height_map *map, const cobra_frame *frame) {
    const char *function = frame->site->names[0];
    const height *known = find(map, (height_key){function, frame->top});
    const height *any = known ? NULL : find(map, (height_key){function, ANY_HEIGHT});
    if (known)
        return (cobra_inference){cobra_contexts_find(map->contexts, known->caller),
                                 known->certainty};
    if (any && (any->recurs || any->certainty != COBRA_CONTEXT_AMBIGUOUS))
        return (cobra_inference){cobra_contexts_find(map->contexts, any->caller),
                                 any->certainty == COBRA_CONTEXT_UNKNOWN ? COBRA_CONTEXT_UNKNOWN
                                                                         : COBRA_CONTEXT_AMBIGUOUS};
    return (cobra_inference){cobra_enter_unknown(map->contexts), COBRA_CONTEXT_UNKNOWN};
}

cobra_inference cobra_infer_context(cobra_height_map *map, const cobra_walk *walk,
                                    bool is_full_stack) {
    if (!walk->count)
        return (cobra_inference){NULL, COBRA_CONTEXT_UNKNOWN};
    bool is_whole = walk->end == COBRA_WALK_WHOLE;
    cobra_inference found = is_whole ? (cobra_inference){NULL, COBRA_CONTEXT_UNWOUND}
                                     : infer_caller(map, &walk->frames[walk->count - 1]);
    map->full_stacks += is_full_stack;
    for (size_t i = walk->count; i--;) {
        const cobra_frame *frame = &walk->frames[i];
        if (is_full_stack) {
            learn(map, (height_key){frame->site->names[0], frame->top}, found);
            learn(map, (height_key){frame->site->names[0], ANY_HEIGHT}, found);
        }
        found.context = cobra_enter_frame(map->contexts, found.context, frame);
    }
    return found;
}
