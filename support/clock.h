/* Clocks, in nanoseconds. */
#ifndef COBRA_SUPPORT_CLOCK_H
#define COBRA_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define COBRA_NS_PER_US UINT64_C(1000)
#define COBRA_NS_PER_MS (1000 * COBRA_NS_PER_US)
#define COBRA_NS_PER_SECOND (1000 * COBRA_NS_PER_MS)

static inline uint64_t cobra_ns_of(struct timespec time) {
    return (uint64_t)time.tv_sec * COBRA_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t cobra_clock_ns(clockid_t clock) {
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return cobra_ns_of(now);
}

static inline double cobra_now_in_seconds(void) {
    return (double)cobra_clock_ns(CLOCK_MONOTONIC) / COBRA_NS_PER_SECOND;
}

static inline void cobra_sleep_ns(uint64_t time_ns) {
    struct timespec pause = {(time_t)(time_ns / COBRA_NS_PER_SECOND),
                             (long)(time_ns % COBRA_NS_PER_SECOND)};
    nanosleep(&pause, NULL);
}

#endif
