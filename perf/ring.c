#include "perf/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool cobra_ring_map(cobra_ring *ring, int event, size_t pages) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (; pages; pages /= 2) {
        uint8_t *at = mmap(NULL, (1 + pages) * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (at != MAP_FAILED) {
            *ring = (cobra_ring){(struct perf_event_mmap_page *)at, at + page, pages * page};
            return true;
        }
    }
    return false;
}

void cobra_ring_unmap(cobra_ring *ring) {
    if (ring->control)
        munmap(ring->control, (size_t)(ring->data - (uint8_t *)ring->control) + ring->size);
    *ring = (cobra_ring){0};
}

static uint64_t unread_bytes(const cobra_ring *ring) {
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - ring->control->data_tail;
}

bool cobra_ring_is_empty(const cobra_ring *ring) {
    return !unread_bytes(ring);
}

/* A record may straddle the end of the ring. */
static void copy_oldest(const cobra_ring *ring, void *to, size_t size) {
    size_t start = ring->control->data_tail & (ring->size - 1);
    size_t first = size < ring->size - start ? size : ring->size - start;
    memcpy(to, ring->data + start, first);
    memcpy((uint8_t *)to + first, ring->data, size - first);
}

bool cobra_ring_take(cobra_ring *ring, cobra_raw_record *record) {
    uint64_t unread = unread_bytes(ring);
    if (!unread)
        return false;
    struct perf_event_header header;
    copy_oldest(ring, &header, sizeof header);
    bool is_whole = header.size >= sizeof header && header.size <= unread && unread <= ring->size;
    if (is_whole)
        copy_oldest(ring, record->bytes, record->size = header.size);
    uint64_t tail = ring->control->data_tail + (is_whole ? header.size : unread);
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    return is_whole;
}
