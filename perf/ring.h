/* The ring buffer through which the kernel hands over an event's records. */
#ifndef COBRA_PERF_RING_H
#define COBRA_PERF_RING_H

#include "perf/record.h"

typedef struct {
    struct perf_event_mmap_page *control; /* NULL if it is not mapped */
    const uint8_t *data;
    size_t size; /* of the data: a power of two */
} cobra_ring;

/* Room for any record, as its size has 16 bits. */
typedef struct {
    uint8_t bytes[UINT16_MAX];
    size_t size;
} cobra_raw_record;

/* Maps `pages` pages of data, a power of two, or as many as the limit on locked memory leaves. */
bool cobra_ring_map(cobra_ring *ring, int event, size_t pages);
void cobra_ring_unmap(cobra_ring *ring);

bool cobra_ring_is_empty(const cobra_ring *ring);

/* Moves the oldest record out of the ring. False if there is none. */
bool cobra_ring_take(cobra_ring *ring, cobra_raw_record *record);

#endif
