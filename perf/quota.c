#include "perf/quota.h"

#include <utlist.h>

/* Long enough that moving a reservation costs next to nothing, even if all threads are idle. */
enum { IDLE_SECONDS = 3 };

bool cobra_quota_reserve(cobra_quota *quota, cobra_reservation *reservation, uint64_t now) {
    if (reservation->events > quota->free_events)
        return false;
    quota->free_events -= reservation->events;
    reservation->last_use = now;
    reservation->is_taken = true;
    DL_APPEND(quota->taken, reservation);
    return true;
}

void cobra_quota_release(cobra_quota *quota, cobra_reservation *reservation) {
    if (!reservation->is_taken)
        return;
    quota->free_events += reservation->events;
    reservation->is_taken = false;
    DL_DELETE(quota->taken, reservation);
}

void cobra_quota_touch(cobra_quota *quota, cobra_reservation *reservation, uint64_t now) {
    cobra_quota_release(quota, reservation);
    cobra_quota_reserve(quota, reservation, now);
}

cobra_reservation *cobra_quota_idle(const cobra_quota *quota, uint64_t now) {
    return quota->taken && now - quota->taken->last_use >= IDLE_SECONDS ? quota->taken : NULL;
}
