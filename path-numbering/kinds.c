#include "path-numbering/kinds.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_MEMORY (UINT64_C(64) << 10)
#define MOST_MEMORY (UINT64_C(1) << 30)

static const char *const NAMES[] = {"acyclic", "k", "cyclic", "preferential", "selected", "trace"};

const char *cobra_path_kind_name(cobra_path_kind kind) {
    return NAMES[kind];
}

static bool take_argument(const char *argument, cobra_path_choice *choice) {
    switch (choice->kind) {
    case COBRA_PATHS_RUNS: {
        if (!argument || !isdigit((unsigned char)*argument))
            return false;
        char *end;
        unsigned long length = strtoul(argument, &end, 10);
        choice->run_length = (uint32_t)length;
        return !*end && length >= 1 && length <= COBRA_LONGEST_RUN;
    }
    case COBRA_PATHS_PREFERENTIAL:
    case COBRA_PATHS_SELECTED:
        choice->file = argument;
        return argument && *argument;
    case COBRA_PATHS_TRACE:
        choice->is_ring = argument;
        return !argument || !strcmp(argument, "ring");
    default:
        return !argument;
    }
}

bool cobra_path_choice_parse(const char *text, cobra_path_choice *choice, cobra_error *error) {
    size_t length = strcspn(text, ":");
    for (size_t kind = 0; kind < sizeof NAMES / sizeof *NAMES; kind++) {
        *choice = (cobra_path_choice){.kind = (cobra_path_kind)kind};
        if (strlen(NAMES[kind]) == length && !strncmp(NAMES[kind], text, length) &&
            take_argument(text[length] ? text + length + 1 : NULL, choice))
            return true;
    }
    return cobra_fail(error,
                      "-fcobra-paths takes acyclic, k:N with N from 1 to %d, cyclic, "
                      "preferential:PROFILE, selected:FILE, trace or trace:ring, not '%s'",
                      COBRA_LONGEST_RUN, text);
}

bool cobra_path_memory_parse(const char *text, uint32_t *bytes, cobra_error *error) {
    static const char UNITS[] = "KMG";
    char *end;
    uint64_t size = strtoull(text, &end, 10);
    const char *unit = *end && !end[1] ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    size = unit && size <= MOST_MEMORY ? size << 10 * (unit - UNITS + 1) : 0;
    *bytes = (uint32_t)size;
    return (size >= LEAST_MEMORY && size <= MOST_MEMORY && !(size & (size - 1))) ||
           cobra_fail(error,
                      "-fcobra-path-memory takes a power of two from 64K to 1G, such as 16M, "
                      "not '%s'",
                      text);
}
