#include "cobra-opt/explain/what_if/stressors.h"

#include <stdlib.h>
#include <string.h>

#include "support/input_file.h"

enum { MOST_CACHES = 8 };

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

static cobra_first_line cache_file(int cpu, int cache, const char *name) {
    return cobra_first_line_at(CPU_FOLDER "/cache/index%d/%s", cpu, cache, name);
}

/* A core is known by the lowest of its threads. */
static int core_of(int cpu) {
    cobra_first_line siblings =
        cobra_first_line_at(CPU_FOLDER "/topology/thread_siblings_list", cpu);
    return *siblings.text ? atoi(siblings.text) % CPU_SETSIZE : cpu;
}

/* Returns the index of the largest, or -1. */
static int find_caches(cobra_cores *cores, int cpu) {
    int last = -1;
    for (int cache = 0; cache < MOST_CACHES; cache++) {
        size_t bytes = strtoul(cache_file(cpu, cache, "size").text, NULL, 10) << 10;
        if (bytes > cores->cache_bytes) {
            cores->private_bytes = cores->cache_bytes;
            cores->cache_bytes = bytes;
            last = cache;
        }
    }
    return last;
}

bool cobra_split_cores(cobra_cores *cores, int most_stressors, cobra_error *error) {
    *cores = (cobra_cores){0};
    cpu_set_t allowed, sharing = {0}, all_cores = {0}, taken = {0};
    int own = sched_getcpu(), last = own < 0 ? -1 : find_caches(cores, own);
    if (last < 0 || sched_getaffinity(0, sizeof allowed, &allowed))
        return cobra_fail(error, "the kernel does not describe this machine's caches");
    cobra_first_line sharers = cache_file(own, last, "shared_cpu_list");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) &&
            !strcmp(cache_file(cpu, last, "shared_cpu_list").text, sharers.text)) {
            CPU_SET(cpu, &sharing);
            CPU_SET(core_of(cpu), &all_cores);
        }
    }
    int half = CPU_COUNT(&all_cores) / 2, wanted = half < most_stressors ? half : most_stressors;
    if (!wanted)
        return cobra_fail(error, "it takes two cores that share a cache, and only one can be used");
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0; cpu--) {
        if (!CPU_ISSET(cpu, &sharing) || CPU_ISSET(core_of(cpu), &taken))
            continue;
        bool is_stressor = CPU_COUNT(&taken) < wanted;
        CPU_SET(cpu, is_stressor ? &cores->stressors : &cores->command);
        if (is_stressor)
            CPU_SET(core_of(cpu), &taken);
    }
    return true;
}
