/* Finds or makes a profile's index. One that the profile does not hold is kept in a folder that
 * only the user can enter, so the profile is never written to, and may be read-only. */
#ifndef COBRA_ANALYSIS_INDEX_CACHE_H
#define COBRA_ANALYSIS_INDEX_CACHE_H

#include "analysis/index/pages.h"

/* Sets the source and the extent of a zeroed reader, as cobra_index_open describes. */
bool cobra_find_index(cobra_page_reader *reader, const char *path, bool afresh, cobra_error *error);

#endif
