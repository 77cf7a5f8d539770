#include "analysis/frame_pads.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"

/* Every compilation repeats the search, so it takes only the heaviest frames and functions. */
enum { MOST_FRAMES = 4096, MOST_TRIED_FUNCTIONS = 256, SLOT_BITS = 14 };
static const uint32_t PADS[] = {16, 32, 48, 80, 112, 176, 240};

/* A context that has no sample of its own was still seen once. */
#define LEAST_WEIGHT_NS 1e5

/* Frames are numbered from 1, callers first. Frame 0 is below them all. */
typedef struct {
    const cobra_context *context;
    uint32_t caller;
    uint32_t function; /* the first frame with its name, which holds the next two */
    uint32_t pad;
    bool is_tried;
    bool leads_to_collision;
    double weight;
    uint64_t top, bottom; /* as heights */
} frame;

typedef struct {
    uint32_t count; /* with frame 0 */
    frame frames[1 + MOST_FRAMES];
    uint16_t slots[1 << SLOT_BITS]; /* a hash table of frames */
} search;

typedef struct {
    const cobra_context *context;
    double weight;  /* with its callees' */
    bool is_adrift; /* its outer callers are unknown, and so is its height */
} weighed;

static int heaviest_first(const void *left, const void *right) {
    const weighed *a = left, *b = right;
    if (a->weight != b->weight)
        return COBRA_COMPARE(b->weight, a->weight);
    return a->context->depth != b->context->depth
               ? COBRA_COMPARE(a->context->depth, b->context->depth)
               : COBRA_COMPARE(a->context->id, b->context->id);
}

/* A caller outweighs its callees, so it comes before them. */
static bool weigh(const cobra_contexts *contexts, const cobra_facts *facts, weighed *all,
                  cobra_error *error) {
    size_t count, size = cobra_contexts_size(contexts);
    cobra_context_sample *samples = cobra_context_samples(contexts, facts, &count, error);
    if (!samples)
        return false;
    for (const cobra_context *next = NULL; (next = cobra_contexts_next(contexts, next));)
        all[next->number] = (weighed){next, LEAST_WEIGHT_NS,
                                      next->caller ? all[next->caller->number].is_adrift
                                                   : !strcmp(next->name, COBRA_UNKNOWN_CALLERS)};
    for (size_t i = 0; i < count; i++)
        if (samples[i].context)
            all[samples[i].context->number].weight += (double)samples[i].running_ns;
    free(samples);
    for (size_t i = size; i--;)
        if (all[i].context && all[i].context->caller)
            all[all[i].context->caller->number].weight += all[i].weight;
    qsort(all, size, sizeof *all, heaviest_first);
    return true;
}

/* `frame_of` gets, by number, the frame that holds each context. */
static void take_frames(search *self, const weighed *all, size_t size, uint32_t *frame_of) {
    self->count = 1;
    for (const weighed *next = all; next < all + size && self->count <= MOST_FRAMES; next++) {
        const cobra_context *context = next->context;
        uint32_t caller = context->caller ? frame_of[context->caller->number] : 0, first = 1;
        frame_of[context->number] = context->frame_bytes ? self->count : caller;
        if (!context->frame_bytes || next->is_adrift)
            continue;
        while (first < self->count && self->frames[first].context->name != context->name)
            first++;
        self->frames[self->count++] = (frame){
            .context = context, .caller = caller, .function = first, .weight = next->weight};
    }
}

/* The slot of the first frame with this one's function and height, or else a free one. */
static uint16_t *slot_of(search *self, const frame *own) {
    uint64_t hash = (own->top * MOST_FRAMES + own->function) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = hash >> (64 - SLOT_BITS);; at = (at + 1) % (1 << SLOT_BITS)) {
        const frame *other = &self->frames[self->slots[at]];
        if (!self->slots[at] || (other->function == own->function && other->top == own->top))
            return &self->slots[at];
    }
}

static void mark_callers(search *self, const frame *own) {
    for (uint32_t at = own->caller; at && !self->frames[at].leads_to_collision;
         at = self->frames[at].caller)
        self->frames[at].leads_to_collision = true;
}

/* The weight of the frames that collide with a heavier one. */
static double collisions(search *self) {
    double total = 0;
    memset(self->slots, 0, sizeof self->slots);
    for (uint32_t i = 1; i < self->count; i++) {
        frame *own = &self->frames[i];
        own->top = self->frames[own->caller].bottom;
        own->bottom = own->top + own->context->frame_bytes + self->frames[own->function].pad;
        own->leads_to_collision = false;
        uint16_t *slot = slot_of(self, own);
        if (!*slot) {
            *slot = (uint16_t)i;
            continue;
        }
        total += own->weight;
        mark_callers(self, own);
        mark_callers(self, &self->frames[*slot]);
    }
    return total;
}

static void choose_pad(search *self, frame *function) {
    double least = collisions(self);
    uint32_t best = 0;
    for (size_t i = 0; i < sizeof PADS / sizeof *PADS; i++) {
        function->pad = PADS[i];
        double left = collisions(self);
        if (left < least) {
            least = left;
            best = PADS[i];
        }
    }
    function->pad = best;
    collisions(self);
}

static void choose_pads(search *self, cobra_can_pad *can_pad, const void *user) {
    collisions(self);
    for (uint32_t i = 1, tried = 0; i < self->count && tried < MOST_TRIED_FUNCTIONS; i++) {
        frame *function = &self->frames[self->frames[i].function];
        if (!self->frames[i].leads_to_collision || function->is_tried)
            continue;
        function->is_tried = true;
        if (can_pad(user, function->context->name)) {
            choose_pad(self, function);
            tried++;
        }
    }
}

cobra_frame_pad *cobra_choose_frame_pads(const cobra_contexts *contexts, const cobra_facts *facts,
                                         cobra_can_pad *can_pad, const void *user, size_t *count,
                                         cobra_error *error) {
    size_t size = cobra_contexts_size(contexts);
    search *self = calloc(1, sizeof *self);
    weighed *all = calloc(size + 1, sizeof *all);
    uint32_t *frame_of = calloc(size + 1, sizeof *frame_of);
    cobra_frame_pad *pads = calloc(MOST_TRIED_FUNCTIONS, sizeof *pads);
    *count = 0;
    bool has_room = self && all && frame_of && pads;
    if (!has_room)
        cobra_out_of_memory(error);
    if (has_room && weigh(contexts, facts, all, error)) {
        take_frames(self, all, size, frame_of);
        choose_pads(self, can_pad, user);
        for (const frame *next = self->frames; next < self->frames + self->count; next++)
            if (next->pad)
                pads[(*count)++] = (cobra_frame_pad){next->context->name, next->pad};
    } else {
        free(pads);
        pads = NULL;
    }
    free(frame_of);
    free(all);
    free(self);
    return pads;
}
