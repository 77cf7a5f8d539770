#include "cobra-opt/explain/what_if/cores.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CACHES = 8 };

typedef struct {
    char text[256];
} attribute;

/* Empty if the kernel has no such file. A negative `cache` means the processor's own folder. */
static attribute read_attribute(int cpu, int cache, const char *name) {
    char path[128], folder[32] = "topology";
    if (cache >= 0)
        snprintf(folder, sizeof folder, "cache/index%d", cache);
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s/%s", cpu, folder, name);
    attribute found = {""};
    FILE *file = fopen(path, "re");
    if (file && !fgets(found.text, sizeof found.text, file))
        found.text[0] = 0;
    if (file)
        fclose(file);
    return found;
}

static bool agree(int cpu, int other, int cache, const char *name) {
    return !strcmp(read_attribute(cpu, cache, name).text, read_attribute(other, cache, name).text);
}

/* A core is known by the lowest of its threads. */
static int core_of(int cpu) {
    attribute siblings = read_attribute(cpu, -1, "thread_siblings_list");
    return *siblings.text ? atoi(siblings.text) % CPU_SETSIZE : cpu;
}

/* Returns the index of the largest, or -1. */
static int find_caches(cobra_cores *cores, int cpu) {
    int last = -1;
    for (int cache = 0; cache < MOST_CACHES; cache++) {
        size_t bytes = strtoul(read_attribute(cpu, cache, "size").text, NULL, 10) << 10;
        if (bytes > cores->cache_bytes) {
            cores->private_bytes = cores->cache_bytes;
            cores->cache_bytes = bytes;
            last = cache;
        }
    }
    return last;
}

bool cobra_split_cores(cobra_cores *cores, int most_rivals, cobra_error *error) {
    *cores = (cobra_cores){0};
    cpu_set_t allowed, sharing = {0}, all_cores = {0}, taken = {0};
    int own = sched_getcpu(), last = own < 0 ? -1 : find_caches(cores, own);
    if (last < 0 || sched_getaffinity(0, sizeof allowed, &allowed))
        return cobra_fail(error, "the kernel does not describe this machine's caches");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && agree(cpu, own, last, "shared_cpu_list")) {
            CPU_SET(cpu, &sharing);
            CPU_SET(core_of(cpu), &all_cores);
        }
    }
    int half = CPU_COUNT(&all_cores) / 2, wanted = half < most_rivals ? half : most_rivals;
    if (!wanted)
        return cobra_fail(error, "it takes two cores that share a cache, and only one can be used");
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
        if (!CPU_ISSET(cpu, &sharing) || CPU_ISSET(core_of(cpu), &taken))
            continue;
        bool is_rival = CPU_COUNT(&taken) < wanted;
        CPU_SET(cpu, is_rival ? &cores->rivals : &cores->command);
        if (is_rival)
            CPU_SET(core_of(cpu), &taken);
    }
    return true;
}
