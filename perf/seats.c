#include "perf/seats.h"

#include <utlist.h>

/* Long enough that changing seats costs next to nothing, even if all threads are idle. */
enum { IDLE_SECONDS = 3 };

bool cobra_seats_take(cobra_seats *seats, cobra_seat *seat, uint64_t now) {
    if (seat->events > seats->free_events)
        return false;
    seats->free_events -= seat->events;
    seat->last_use = now;
    seat->is_taken = true;
    DL_APPEND(seats->taken, seat);
    return true;
}

void cobra_seats_leave(cobra_seats *seats, cobra_seat *seat) {
    if (!seat->is_taken)
        return;
    seats->free_events += seat->events;
    seat->is_taken = false;
    DL_DELETE(seats->taken, seat);
}

void cobra_seats_touch(cobra_seats *seats, cobra_seat *seat, uint64_t now) {
    cobra_seats_leave(seats, seat);
    cobra_seats_take(seats, seat, now);
}

cobra_seat *cobra_seats_idle(const cobra_seats *seats, uint64_t now) {
    return seats->taken && now - seats->taken->last_use >= IDLE_SECONDS ? seats->taken : NULL;
}
