/* Bounds the descriptors and rings of all sampled threads together. A thread needs a reservation to
 * be sampled, and gives it up to one that is waiting once it has been idle for a while. */
#ifndef COBRA_PERF_QUOTA_H
#define COBRA_PERF_QUOTA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cobra_reservation {
    size_t events;     /* how many its thread opens */
    uint64_t last_use; /* in seconds */
    bool is_taken;
    struct cobra_reservation *prev, *next;
} cobra_reservation;

/* Zero it, then set `free_events`. */
typedef struct {
    size_t free_events;
    cobra_reservation *taken; /* the longest idle first */
} cobra_quota;

/* False if there is no room. */
bool cobra_quota_reserve(cobra_quota *quota, cobra_reservation *reservation, uint64_t now);
void cobra_quota_release(cobra_quota *quota, cobra_reservation *reservation);

/* Notes that a reservation's thread has run. */
void cobra_quota_touch(cobra_quota *quota, cobra_reservation *reservation, uint64_t now);

/* A reservation that should be given up, or NULL. */
cobra_reservation *cobra_quota_idle(const cobra_quota *quota, uint64_t now);

#endif
