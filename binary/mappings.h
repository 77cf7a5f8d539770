/* Reads /proc/PID/maps. */
#ifndef COBRA_BINARY_MAPPINGS_H
#define COBRA_BINARY_MAPPINGS_H

#include <stdio.h>

#include "perf/record.h"

typedef struct {
    FILE *file; /* NULL, with errno set, if it could not be opened; then it has no mappings */
    char *line;
    size_t room;
} cobra_maps;

/* `proc` is the process's folder, from cobra_proc_open. */
cobra_maps cobra_maps_open(int proc);
void cobra_maps_close(cobra_maps *maps);

/* Gives the mappings in rising order. A path lasts until the next call. */
bool cobra_maps_next(cobra_maps *maps, cobra_mapping *mapping);

#endif
