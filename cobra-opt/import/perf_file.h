/* Reads what `perf record` wrote: to a file or through a pipe, compressed or not. */
#ifndef COBRA_OPT_IMPORT_PERF_FILE_H
#define COBRA_OPT_IMPORT_PERF_FILE_H

#include "cobra-opt/import/record_stream.h"

/* Fills an empty recording, which the caller clears even after a failure, and shows every record to
 * the visitor. The recording is complete only at the end. The message does not name the file. */
bool cobra_read_perf_file(const char *path, cobra_recording *recording,
                          cobra_record_visitor visitor, cobra_error *error);

#endif
