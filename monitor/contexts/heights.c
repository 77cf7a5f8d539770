#include "monitor/contexts/heights.h"

#include <stdlib.h>
#include <string.h>

#include "profile/format/format_limits.h"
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

/* Leaves a full profile room for newcomers. Saving keeps the heaviest. */
#define MOST_CONTEXTS (2 * COBRA_MAX_CONTEXTS)

/* An interpreter's round trip through a native function can take a dozen calls. */
enum { LONGEST_CYCLE = 32 };

/* So that a frame of unknown size is not taken for an inlined call. */
enum { LEAST_FRAME_BYTES = 8 };

static bool starts_threads(const char *name) {
    static const char *const starters[] = {
        "start", "libc_start_main", "libc_start_main_impl", "libc_start_call_main",
        "clone", "clone3"};
    const char *bare = name + strspn(name, "_");
    for (size_t i = 0; bare != name && i < sizeof starters / sizeof *starters; i++)
        if (!strcmp(bare, starters[i]))
            return true;
    return !strncmp(name, "[libc.", strlen("[libc.")) || !strcmp(name, "start_thread") ||
           !strcmp(name, "clone") || !strcmp(name, "clone3") || !strcmp(name, "thread_start");
}

/* Whether the calls after `start`, up to `last`, are the same as those that led to it. */
static bool repeats(const cobra_context *last, const cobra_context *start) {
    const cobra_context *earlier = start->caller;
    for (; last != start; last = last->caller, earlier = earlier->caller)
        if (!earlier || earlier->name != last->name)
            return false;
    return true;
}

/* A cycle of calls that repeats at once is folded, so a recursion has one context at any depth. */
static const cobra_context *start_of_cycle(const cobra_context *caller, const char *name) {
    const cobra_context *start = caller;
    for (unsigned length = 1; start && length <= LONGEST_CYCLE; length++, start = start->caller)
        if (!strncmp(start->name, name, COBRA_MAX_CONTEXT_NAME) && repeats(caller, start))
            return start;
    return NULL;
}

/* In the deepest context each call takes the last one's place, so the innermost is kept. */
static const cobra_context *enter(cobra_contexts *contexts, const cobra_context *caller,
                                  const char *name, uint32_t frame_bytes) {
    if (caller && caller->depth == COBRA_MAX_CONTEXT_DEPTH)
        caller = caller->caller;
    const cobra_context *known = cobra_contexts_callee(contexts, caller, name);
    if (known && known->frame_bytes >= frame_bytes)
        return known;
    if (!known && (known = start_of_cycle(caller, name)))
        return known;
    cobra_error error;
    if (known || cobra_contexts_size(contexts) < MOST_CONTEXTS)
        known = cobra_contexts_add(contexts, caller, name, frame_bytes, &error);
    return known ? known : caller;
}

/* The context of the frame's innermost inlined call. It is `caller` itself for the C library's
 * start-up code, and if there is no room for more. */
static const cobra_context *enter_frame(cobra_contexts *contexts, const cobra_context *caller,
                                        const cobra_frame *frame) {
    const cobra_code_site *site = frame->site;
    if (!caller && starts_threads(site->names[0]))
        return NULL;
    uint64_t size = frame->top - frame->sp;
    uint32_t bytes = size < LEAST_FRAME_BYTES || size > UINT32_MAX ? LEAST_FRAME_BYTES : size;
    for (uint32_t i = 0; i < site->name_count; i++)
        caller = enter(contexts, caller, site->names[i], i ? 0 : bytes);
    return caller;
}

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
    return (cobra_inference){enter(map->contexts, NULL, COBRA_UNKNOWN_CALLERS, 0),
                             COBRA_CONTEXT_UNKNOWN};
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
        found.context = enter_frame(map->contexts, found.context, frame);
    }
    return found;
}
