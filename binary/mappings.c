#include "binary/mappings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/live_thread.h"

cobra_maps cobra_maps_open(int proc) {
    char path[sizeof "task/-2147483648/maps"];
    snprintf(path, sizeof path, "task/%d/maps", cobra_proc_live_thread(proc));
    int descriptor = openat(proc, path, O_RDONLY | O_CLOEXEC);
    return (cobra_maps){.file = descriptor < 0 ? NULL : fdopen(descriptor, "r")};
}

void cobra_maps_close(cobra_maps *maps) {
    if (maps->file)
        fclose(maps->file);
    free(maps->line);
}

bool cobra_maps_next(cobra_maps *maps, cobra_mapping *mapping) {
    char permissions[5];
    uint64_t end;
    int path = 0;
    *mapping = (cobra_mapping){0};
    if (!maps->file || getline(&maps->line, &maps->room, maps->file) <= 0 ||
        sscanf(maps->line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
               &mapping->start, &end, permissions, &mapping->offset, &mapping->inode, &path) != 5)
        return false;
    mapping->size = end - mapping->start;
    mapping->is_code = strchr(permissions, 'x');
    mapping->path = maps->line + path;
    maps->line[strcspn(maps->line, "\n")] = '\0';
    return true;
}
