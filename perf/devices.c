#include "perf/devices.h"

#include <limits.h>
#include <stdio.h>

static FILE *open_file(const char *devices, const char *pmu, const char *file) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", devices, pmu, file);
    return fopen(path, "re");
}

bool cobra_pmu_has(const char *devices, const char *pmu, const char *file) {
    FILE *stream = open_file(devices, pmu, file);
    if (!stream)
        return false;
    fclose(stream);
    return true;
}

uint32_t cobra_pmu_type(const char *devices, const char *pmu) {
    FILE *stream = open_file(devices, pmu, "type");
    if (!stream)
        return 0;
    unsigned type;
    bool ok = fscanf(stream, "%u", &type) == 1;
    fclose(stream);
    return ok ? type : 0;
}

uint64_t cobra_pmu_event_code(const char *devices, const char *pmu, const char *file) {
    FILE *stream = open_file(devices, pmu, file);
    if (!stream)
        return 0;
    unsigned event, mask;
    bool ok = fscanf(stream, "event=%x,umask=%x", &event, &mask) == 2;
    fclose(stream);
    return ok ? mask << 8 | event : 0;
}
