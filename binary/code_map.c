#include "binary/code_map.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/live_thread.h"
#include "support/saturate.h"

static size_t range_count(const cobra_code_map *map) {
    return map->ranges.size / sizeof(cobra_code_range);
}

static const cobra_code_range *range_at(const cobra_code_map *map, size_t index) {
    return (const cobra_code_range *)map->ranges.bytes + index;
}

/* Appends the part of `range` that lies in [start, end). */
static void append(cobra_code_map *map, cobra_code_range range, uint64_t start, uint64_t end) {
    if (range.start < start) {
        range.offset += start - range.start;
        range.start = start;
    }
    if (range.end > end)
        range.end = end;
    if (!range.binary || range.start >= range.end)
        return;
    cobra_put_bytes(&map->ranges, &range, sizeof range);
    if (!map->ranges.failed)
        cobra_binary_retain(range.binary);
}

static void append_all(cobra_code_map *map, const cobra_code_map *from, uint64_t start,
                       uint64_t end) {
    for (size_t i = 0; i < range_count(from); i++)
        append(map, *range_at(from, i), start, end);
}

static void replace(cobra_code_map *map, cobra_code_map *with) {
    if (with->ranges.failed)
        cobra_code_map_clear(with);
    cobra_code_map_clear(map);
    *map = *with;
}

void cobra_code_map_add(cobra_code_map *map, const cobra_mapping *mapping, cobra_binary *binary) {
    cobra_code_range range = {mapping->start, cobra_saturating_add(mapping->start, mapping->size),
                              mapping->offset, binary};
    cobra_code_map changed = {0};
    append_all(&changed, map, 0, range.start);
    append(&changed, range, 0, UINT64_MAX);
    append_all(&changed, map, range.end, UINT64_MAX);
    replace(map, &changed);
}

/* The process may see other files than we do, and a deleted one is left only under /proc. */
cobra_binary *cobra_open_mapped(pid_t pid, const cobra_mapping *mapping) {
    char paths[4][PATH_MAX];
    pid_t thread = cobra_live_thread(pid);
    snprintf(paths[0], PATH_MAX, "%s", mapping->path);
    snprintf(paths[1], PATH_MAX, "/proc/%d/root%s", thread, mapping->path);
    snprintf(paths[2], PATH_MAX, "/proc/%d/exe", thread);
    snprintf(paths[3], PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread, mapping->start,
             mapping->start + mapping->size);
    cobra_binary *binary = NULL;
    for (size_t i = 0; !binary && i < sizeof paths / sizeof *paths; i++)
        binary = cobra_binary_open(paths[i], mapping->inode);
    return binary;
}

static bool is_known(const cobra_code_map *map, const cobra_mapping *mapping) {
    const cobra_code_range *range = cobra_code_map_find(map, mapping->start);
    return range && cobra_binary_has_inode(range->binary, mapping->inode) &&
           range->start - range->offset == mapping->start - mapping->offset &&
           range->end >= mapping->start + mapping->size;
}

void cobra_code_map_add_live(cobra_code_map *map, pid_t pid, const cobra_mapping *mapping) {
    if (!mapping->is_code || is_known(map, mapping))
        return;
    cobra_binary *binary = mapping->inode ? cobra_open_mapped(pid, mapping) : NULL;
    cobra_code_map_add(map, mapping,
                       binary && cobra_binary_is_instrumented(binary) ? binary : NULL);
    cobra_binary_release(binary);
}

static bool parse_mapping(char *line, cobra_mapping *mapping) {
    char permissions[5];
    uint64_t end;
    int path = 0;
    *mapping = (cobra_mapping){0};
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
               &end, permissions, &mapping->offset, &mapping->inode, &path) != 5)
        return false;
    line[strcspn(line, "\n")] = '\0';
    mapping->size = end - mapping->start;
    mapping->is_code = strchr(permissions, 'x');
    mapping->path = line + path;
    return true;
}

void cobra_each_mapping(pid_t pid, void (*visit)(void *user, pid_t pid, const cobra_mapping *),
                        void *user) {
    char path[sizeof "/proc/2147483647/maps"], *line = NULL;
    snprintf(path, sizeof path, "/proc/%u/maps", (unsigned)cobra_live_thread(pid));
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    cobra_mapping mapping;
    for (size_t room = 0; getline(&line, &room, file) > 0;)
        if (parse_mapping(line, &mapping))
            visit(user, pid, &mapping);
    free(line);
    fclose(file);
}

static void add_visited(void *map, pid_t pid, const cobra_mapping *mapping) {
    cobra_code_map_add_live(map, pid, mapping);
}

void cobra_code_map_read(cobra_code_map *map, pid_t pid) {
    cobra_each_mapping(pid, add_visited, map);
}

bool cobra_code_map_wants_contexts(const cobra_code_map *map) {
    for (size_t i = 0; i < range_count(map); i++)
        if (cobra_binary_wants_contexts(range_at(map, i)->binary))
            return true;
    return false;
}

void cobra_code_map_copy(cobra_code_map *map, const cobra_code_map *original) {
    cobra_code_map copy = {0};
    append_all(&copy, original, 0, UINT64_MAX);
    replace(map, &copy);
}

void cobra_code_map_clear(cobra_code_map *map) {
    for (size_t i = 0; i < range_count(map); i++)
        cobra_binary_release(range_at(map, i)->binary);
    free(map->ranges.bytes);
    *map = (cobra_code_map){0};
}

static int compare_to_range(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const cobra_code_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

const cobra_code_range *cobra_code_map_find(const cobra_code_map *map, uint64_t address) {
    if (!range_count(map))
        return NULL;
    return bsearch(&address, map->ranges.bytes, range_count(map), sizeof(cobra_code_range),
                   compare_to_range);
}
