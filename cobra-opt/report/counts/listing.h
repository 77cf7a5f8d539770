/* Prints one path as the source that it runs. */
#ifndef COBRA_OPT_REPORT_COUNTS_LISTING_H
#define COBRA_OPT_REPORT_COUNTS_LISTING_H

#include "cobra-opt/report/model/catalog.h"
#include "cobra-opt/report/model/sources.h"

/* Each line is shown once. Unless `is_whole`, the middle of a long path is left out, and so are all
 * but the last lines of an inlined call. */
bool cobra_print_listing(FILE *out, const cobra_entry_path *path, cobra_sources *sources,
                         bool is_whole, cobra_error *error);

#endif
