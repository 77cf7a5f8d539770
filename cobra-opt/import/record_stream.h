/* Splits the data of a perf.data file into records, unpacking those that `perf record -z` packed.
 */
#ifndef COBRA_OPT_IMPORT_RECORD_STREAM_H
#define COBRA_OPT_IMPORT_RECORD_STREAM_H

#include "cobra-opt/import/recording.h"
#include "support/input_file.h"

/* Gets each of the kernel's records, in the file's order. `event` indexes the recording's events.
 * The record and its bytes last only for the call. */
typedef struct {
    bool (*visit)(void *context, size_t event, const cobra_perf_record *record, cobra_cursor bytes,
                  cobra_error *error);
    void *context;
} cobra_record_visitor;

/* Reads the records in [start, end) of the file. A piped recording has its header among them, and
 * that goes into `recording`. */
bool cobra_read_record_stream(const cobra_input_file *file, uint64_t start, uint64_t end,
                              cobra_recording *recording, cobra_record_visitor visitor,
                              cobra_error *error);

#endif
