#include "monitor/contexts/tree.h"

#include <string.h>

#include "profile/format/format_limits.h"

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

const cobra_context *cobra_enter_frame(cobra_contexts *contexts, const cobra_context *caller,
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

const cobra_context *cobra_enter_unknown(cobra_contexts *contexts) {
    return enter(contexts, NULL, COBRA_UNKNOWN_CALLERS, 0);
}
