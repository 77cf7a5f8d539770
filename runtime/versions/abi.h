/* Between a loop that -fcobra-phases gave several versions and the runtime that picks one.
 * The loop runs in stretches. Around each it does this, with the slot that its thread hashes to:
 *
 *     limit = slot.left > 0 ? slot.left : COBRA_BEGIN_STRETCH(&slot, name, count, flags);
 *     done = at most `limit` iterations of version `slot.version`;
 *     if ((slot.left -= done) <= 0)
 *         COBRA_END_STRETCH(&slot, done);
 *
 * A stretch may lack its end, lie within another, or share its slot with another thread's. That
 * spoils a timing and nothing else. There is no thread-local storage, which a fibre could outlive.
 */
#ifndef COBRA_RUNTIME_VERSIONS_ABI_H
#define COBRA_RUNTIME_VERSIONS_ABI_H

#include <stdint.h>

#define COBRA_BEGIN_STRETCH __cobra_begin_stretch_1
#define COBRA_END_STRETCH __cobra_end_stretch_1

/* No stretch is longer, so that iterations times a loop's step cannot overflow. */
#define COBRA_MOST_ITERATIONS ((int64_t)1 << 30)

/* For tests: change the version every few iterations, whatever it costs. */
#define COBRA_RESTLESS 1U

/* A loop has 2^this slots. Only the pages of those in use take memory. */
#define COBRA_SLOT_BITS 8

/* Starts zeroed. */
typedef struct {
    int64_t left;     /* iterations until the runtime is next called */
    uint64_t version; /* zero is the general one */
    uint64_t private_state[16];
} cobra_version_slot;

/* Returns at least 1. `name` is a JSON string with its quotes; `count` is at least 2. */
int64_t COBRA_BEGIN_STRETCH(cobra_version_slot *slot, const char *name, uint32_t count,
                            uint32_t flags);
void COBRA_END_STRETCH(cobra_version_slot *slot, int64_t done);

#endif
