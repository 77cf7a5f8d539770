/* What the kernel says of its PMUs. */
#ifndef COBRA_PERF_DEVICES_H
#define COBRA_PERF_DEVICES_H

#include <stdbool.h>
#include <stdint.h>

#define COBRA_PMU_DEVICES "/sys/bus/event_source/devices"

/* `devices` is that folder, and `pmu` one of its entries. */
bool cobra_pmu_has(const char *devices, const char *pmu, const char *file);

/* Its number for `perf_event_attr.type`, or zero if there is no such PMU. */
uint32_t cobra_pmu_type(const char *devices, const char *pmu);

/* The raw code of an event that the kernel names, or zero. */
uint64_t cobra_pmu_event_code(const char *devices, const char *pmu, const char *file);

#endif
