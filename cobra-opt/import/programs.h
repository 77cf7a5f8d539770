/* Finds the binaries that a recording names, and checks them against it and against the profile. */
#ifndef COBRA_OPT_IMPORT_PROGRAMS_H
#define COBRA_OPT_IMPORT_PROGRAMS_H

#include "binary/binary.h"
#include "binary/points.h"
#include "cobra-opt/import/recording.h"
#include "profile/records.h"

/* Zero it, then set the first three. */
typedef struct {
    const cobra_recording *recording;
    const cobra_records *records;
    cobra_point_index *points; /* gets the units of each binary that matches */
    struct cobra_program *known;
    cobra_pool pool;
    /* The first instrumented binary that was left out, and the first binary that is gone: why.
     * A recording of a whole machine may well hold others' programs, so neither is an error. */
    cobra_error left_out, missing;
} cobra_programs;

/* Sets `*binary` to the mapped file, or to NULL if it is not one of the profile's. Fails if it is
 * one of them, but not the same build as both the recording and the profile have. */
bool cobra_programs_find(cobra_programs *programs, const cobra_mapping *mapping,
                         cobra_binary **binary, cobra_error *error);

void cobra_programs_clear(cobra_programs *programs);

#endif
