/* Writes and reads byte strings and LEB128 varints. A failure sticks, so that a caller may check
 * once after many steps. */
#ifndef COBRA_SUPPORT_BYTES_H
#define COBRA_SUPPORT_BYTES_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are copied as they lie");

/* Descriptions and sections are padded to this many bytes. */
#define COBRA_ALIGNMENT 8

static inline uint64_t cobra_padded(uint64_t size) {
    return (size + COBRA_ALIGNMENT - 1) / COBRA_ALIGNMENT * COBRA_ALIGNMENT;
}

/* A growing array of bytes. A zeroed buffer is empty. Its owner frees `bytes`. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    bool failed; /* memory ran out */
} cobra_buffer;

/* Appends `size` bytes for the caller to fill, or returns NULL. */
void *cobra_buffer_extend(cobra_buffer *buffer, size_t size);
void cobra_put_bytes(cobra_buffer *buffer, const void *bytes, size_t size);
void cobra_put_varint(cobra_buffer *buffer, uint64_t value);
void cobra_put_padding(cobra_buffer *buffer);

typedef struct {
    const uint8_t *next, *end;
    bool failed; /* the bytes ran out or a value was out of range; every read then gives zero */
} cobra_cursor;

static inline size_t cobra_cursor_left(const cobra_cursor *cursor) {
    return (size_t)(cursor->end - cursor->next);
}

/* Fails the cursor unless `condition` holds. Returns whether it is still good. */
bool cobra_cursor_require(cobra_cursor *cursor, bool condition);

/* Steps over `size` bytes and returns their start, or NULL. */
const uint8_t *cobra_take_bytes(cobra_cursor *cursor, uint64_t size);

/* An integer of `size` bytes, at most 8. */
uint64_t cobra_take_fixed(cobra_cursor *cursor, size_t size);
uint64_t cobra_take_varint(cobra_cursor *cursor);

/* A varint that must be below `bound`. */
uint64_t cobra_take_below(cobra_cursor *cursor, uint64_t bound);

/* Maps the difference of two numbers, modulo 2^32, to one that is small if they are close. */
static inline uint32_t cobra_delta(uint32_t value, uint32_t base) {
    uint32_t difference = value - base;
    return difference << 1 ^ -(difference >> 31);
}

static inline uint32_t cobra_undo_delta(uint32_t delta, uint32_t base) {
    return base + (delta >> 1 ^ -(delta & 1));
}

#endif
