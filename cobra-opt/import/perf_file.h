/* Reads what `perf record` wrote: to a file or through a pipe, compressed or not. */
#ifndef COBRA_OPT_IMPORT_PERF_FILE_H
#define COBRA_OPT_IMPORT_PERF_FILE_H

#include "cobra-opt/import/recording.h"
#include "support/input_file.h"

/* Gets each of the kernel's records, in the file's order. `event` indexes the recording's events.
 * The record and its bytes last only for the call. */
typedef struct {
    bool (*visit)(void *context, size_t event, const cobra_perf_record *record, cobra_cursor bytes,
                  cobra_error *error);
    void *context;
} cobra_record_visitor;

/* For the next function: reads and unpacks the records in [start, end) of the file. A piped
 * recording has its header among them, and that goes into `recording`. */
bool cobra_read_record_stream(const cobra_input_file *file, uint64_t start, uint64_t end,
                              cobra_recording *recording, cobra_record_visitor visitor,
                              cobra_error *error);

/* Fills an empty recording, which the caller clears even after a failure, and shows every record to
 * the visitor. The recording is complete only at the end. The message does not name the file. */
bool cobra_read_perf_file(const char *path, cobra_recording *recording,
                          cobra_record_visitor visitor, cobra_error *error);

#endif
