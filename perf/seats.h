/* Bounds the descriptors and rings of all sampled threads together. A thread needs a seat to be
 * sampled, and gives it up to one that is waiting once it has been idle for a while. */
#ifndef COBRA_PERF_SEATS_H
#define COBRA_PERF_SEATS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cobra_seat {
    size_t events;     /* how many its thread opens */
    uint64_t last_use; /* in seconds */
    bool is_taken;
    struct cobra_seat *prev, *next;
} cobra_seat;

/* Zero it, then set `free_events`. */
typedef struct {
    size_t free_events;
    cobra_seat *taken; /* the longest idle first */
} cobra_seats;

/* False if there is no room. */
bool cobra_seats_take(cobra_seats *seats, cobra_seat *seat, uint64_t now);
void cobra_seats_leave(cobra_seats *seats, cobra_seat *seat);

/* Notes that a taken seat's thread has run. */
void cobra_seats_touch(cobra_seats *seats, cobra_seat *seat, uint64_t now);

/* A seat that should be given up, or NULL. */
cobra_seat *cobra_seats_idle(const cobra_seats *seats, uint64_t now);

#endif
