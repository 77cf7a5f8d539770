/* Follows each exception from its throw to its catch, and counts that path in cells. */
#include <stddef.h>

#include "runtime/paths/abi.h"

/* An exception is in flight beside another only if a destructor throws and catches it. */
#define MOST_IN_FLIGHT 4

typedef struct {
    const void *exception; /* NULL between the throw and the first landing pad */
    uint64_t path;         /* its name so far; zero once it has been dropped */
    uint64_t last_place;
} flight;

/* The newest are kept. One that uncounted code has caught stays until others push it out. */
static _Thread_local flight flights[MOST_IN_FLIGHT];
static _Thread_local unsigned flight_count;

typedef struct {
    cobra_thread_state *state;
    uint32_t bits;
} table;

static uint64_t extend(table cells, uint64_t path, uint64_t place) {
    return COBRA_TALLY(cells.state, COBRA_EXCEPTIONS_ROOT, path, place, cells.bits);
}

static flight *take_off(table cells, const void *exception, uint64_t place) {
    flight *newest = &flights[++flight_count % MOST_IN_FLIGHT];
    *newest = (flight){exception, extend(cells, COBRA_EXCEPTIONS_ROOT, place), place};
    return newest;
}

static flight *find_flight(table cells, const void *exception) {
    for (unsigned age = 0; age < MOST_IN_FLIGHT; age++) {
        flight *found = &flights[(flight_count - age) % MOST_IN_FLIGHT];
        if (found->last_place && (found->exception == exception || (!age && !found->exception))) {
            found->exception = exception;
            flight_count -= age;
            return found;
        }
    }
    return take_off(cells, exception, COBRA_PLACE_OUTSIDE);
}

void COBRA_UNWIND(cobra_thread_state *state, const void *exception, uint64_t place,
                  cobra_unwind_step step, uint32_t bits) {
    table cells = {state, bits};
    if (step == COBRA_UNWIND_THROWS) {
        take_off(cells, NULL, place);
        return;
    }
    flight *own = find_flight(cells, exception);
    if (step == COBRA_UNWIND_CATCHES) {
        extend(cells, COBRA_EXCEPTIONS_ROOT, COBRA_ALL_CATCHES);
        extend(cells, own->path, place + COBRA_PLACE_CATCHES);
        own->last_place = 0;
        flight_count--;
    } else if (place != own->last_place) { /* so a recursion has one path at any depth */
        own->path = extend(cells, own->path, place);
        own->last_place = place;
    }
}
