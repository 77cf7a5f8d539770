/* Adaptive arithmetic coding of a thread's events, which are the ids of its paths and calls.
 *
 * Each event is a few yes-or-no answers: is it what followed the last twelve events before, or the
 * last three, or one of those that follow the last one? Each answer narrows the interval in
 * proportion to counts that adapt, and the decoder mirrors the updates. The usual event takes one
 * answer, and a few hundredths of a bit. Where the guesses keep coming true, one answer covers
 * sixteen events, which saves time.
 *
 * It runs inside the traced program, so it calls nothing and allocates nothing. */
#ifndef COBRA_PATH_NUMBERING_TRACE_CODER_H
#define COBRA_PATH_NUMBERING_TRACE_CODER_H

#include <stddef.h>
#include <stdint.h>

/* What has been learnt. It starts as this many zero bytes, and lasts over any number of batches. */
typedef struct cobra_trace_model cobra_trace_model;
size_t cobra_trace_model_size(void);

/* Encoding stops once less than this is left, which no event can overrun. */
#define COBRA_TRACE_LEAST_ROOM 256

/* Encodes a batch of as many events as fit in `*size` bytes. Returns their number, and sets `*size`
 * to the bytes used. */
size_t cobra_trace_encode(cobra_trace_model *model, const uint32_t *events, size_t count,
                          uint8_t *bytes, size_t *size);

/* Decodes a batch of `count` events. Returns fewer if the bytes run out. Any bytes are safe. */
size_t cobra_trace_decode(cobra_trace_model *model, const uint8_t *bytes, size_t size,
                          uint32_t *events, size_t count);

#endif
