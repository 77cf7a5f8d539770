/* A tally as bytes: a count of rows, and for each its major's step, its minor and its count. */
#ifndef COBRA_PROFILE_FORMAT_TALLY_CODING_H
#define COBRA_PROFILE_FORMAT_TALLY_CODING_H

#include "support/bytes.h"
#include "support/tally.h"

bool cobra_put_tally(cobra_buffer *out, const cobra_tally *tally, bool has_minor,
                     cobra_error *error);

/* Adds `weight` times the rows. Malformed ones fail the cursor, and not the call. */
bool cobra_take_tally(cobra_cursor *in, cobra_tally *tally, uint64_t major_count, bool has_minor,
                      uint64_t weight, cobra_error *error);

#endif
