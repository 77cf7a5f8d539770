/* Where a process has mapped instrumented code. A zeroed map is empty. */
#ifndef COBRA_BINARY_CODE_MAP_H
#define COBRA_BINARY_CODE_MAP_H

#include <sys/types.h>

#include "binary/binary.h"

typedef struct {
    uint64_t start, end, offset;
    cobra_binary *binary;
} cobra_code_range;

typedef struct {
    cobra_buffer ranges; /* in order, and apart */
} cobra_code_map;

/* Notes a mapping, in place of whatever it covers. `binary` is NULL for foreign code. If memory
 * runs out the map is left empty, so that it never misleads. */
void cobra_code_map_add(cobra_code_map *map, const cobra_mapping *mapping, cobra_binary *binary);

/* The same for a live process, whose file it finds, even if that has been deleted. */
void cobra_code_map_add_live(cobra_code_map *map, pid_t pid, const cobra_mapping *mapping);

/* Adds all that a live process has mapped now. */
void cobra_code_map_read(cobra_code_map *map, pid_t pid);

/* Shows each mapping of a live process to `visit`. */
void cobra_each_mapping(pid_t pid, void (*visit)(void *user, pid_t pid, const cobra_mapping *),
                        void *user);

/* Opens the file of a live process's mapping, as cobra_binary_open does. */
cobra_binary *cobra_open_mapped(pid_t pid, const cobra_mapping *mapping);

/* Whether any of its files was built with -fcobra-contexts. */
bool cobra_code_map_wants_contexts(const cobra_code_map *map);

void cobra_code_map_copy(cobra_code_map *map, const cobra_code_map *original);
void cobra_code_map_clear(cobra_code_map *map);

/* The range that holds `address`, or NULL. */
const cobra_code_range *cobra_code_map_find(const cobra_code_map *map, uint64_t address);

#endif
