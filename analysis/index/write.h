#ifndef COBRA_ANALYSIS_INDEX_WRITE_H
#define COBRA_ANALYSIS_INDEX_WRITE_H

#include "profile/profile.h"

/* Fills an empty buffer with the index of a profile whose observations have been read. A folder
 * and the file that it merges into give the same bytes. */
bool cobra_index_write(const cobra_profile *profile, cobra_buffer *out, cobra_error *error);

/* Writes a sealed file with its index, and replaces `path` whole or not at all. Equal profiles give
 * equal bytes. */
bool cobra_profile_write(cobra_profile *profile, const char *path, cobra_error *error);

#endif
