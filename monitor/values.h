/* The values that one thread sampled during an interval. */
#ifndef COBRA_MONITOR_VALUES_H
#define COBRA_MONITOR_VALUES_H

#include "monitor/block.h"
#include "phases/signature.h"

/* Four polls of a full ring. An interval with so many has no need of more. */
enum { COBRA_MOST_VALUE_SAMPLES = 4 * COBRA_VALUE_RING_SIZE };

/* A zeroed one is empty. */
typedef struct {
    size_t count;
    struct cobra_value_sample {
        const cobra_known_image *image;
        cobra_recent_value recent;
        uint64_t weight; /* how many of the thread's samples it stands for */
    } samples[COBRA_MOST_VALUE_SAMPLES];
} cobra_value_samples;

/* Takes what is new in the block's rings. */
void cobra_value_samples_gather(cobra_value_samples *values, cobra_watched_block *block);

/* Sums them up in the signature and in the facts, and empties them. */
void cobra_value_samples_drain(cobra_value_samples *values, cobra_signature *signature,
                               cobra_facts *facts);

#endif
