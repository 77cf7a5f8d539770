/* Two contexts of one function collide if its frame is at the same height in both. Padding the
 * frame of a caller that only one of them has moves them apart. */
#ifndef COBRA_ANALYSIS_FRAME_PADS_H
#define COBRA_ANALYSIS_FRAME_PADS_H

#include "profile/observations/contexts.h"

typedef struct {
    const char *function; /* it lasts as long as the contexts */
    uint32_t bytes;       /* a multiple of 16, and under 256 */
} cobra_frame_pad;

/* Says whether a function is one that the compiler will see. */
typedef bool cobra_can_pad(const void *user, const char *function);

/* The pads that leave the least running time in contexts that collide, as far as a greedy search
 * finds. Equal inputs give equal pads. The caller frees them. */
cobra_frame_pad *cobra_choose_frame_pads(const cobra_contexts *contexts, const cobra_facts *facts,
                                         cobra_can_pad *can_pad, const void *user, size_t *count,
                                         cobra_error *error);

#endif
