#include "support/bytes.h"

#include <string.h>

#include "support/vector.h"

#define MAX_VARINT_BYTES 10

void *cobra_buffer_extend(cobra_buffer *buffer, size_t size) {
    buffer->bytes =
        cobra_vector_grow(buffer->bytes, 1, buffer->size, size, &buffer->capacity, &buffer->failed);
    if (buffer->failed)
        return NULL;
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void cobra_put_bytes(cobra_buffer *buffer, const void *bytes, size_t size) {
    void *room = cobra_buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void cobra_put_varint(cobra_buffer *buffer, uint64_t value) {
    uint8_t bytes[MAX_VARINT_BYTES];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    cobra_put_bytes(buffer, bytes, size);
}

void cobra_put_padding(cobra_buffer *buffer) {
    static const uint8_t zeros[COBRA_ALIGNMENT];
    cobra_put_bytes(buffer, zeros, cobra_padded(buffer->size) - buffer->size);
}

bool cobra_cursor_require(cobra_cursor *cursor, bool condition) {
    if (!condition) {
        cursor->failed = true;
        cursor->next = cursor->end;
    }
    return !cursor->failed;
}

const uint8_t *cobra_take_bytes(cobra_cursor *cursor, uint64_t size) {
    if (!cobra_cursor_require(cursor, size <= cobra_cursor_left(cursor)))
        return NULL;
    cursor->next += size;
    return cursor->next - size;
}

uint64_t cobra_take_fixed(cobra_cursor *cursor, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = cobra_take_bytes(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

uint64_t cobra_take_varint(cobra_cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->next < cursor->end; shift += 7) {
        uint64_t byte = *cursor->next++;
        if (shift == 63 && byte > 1)
            break;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cobra_cursor_require(cursor, false);
    return 0;
}

uint64_t cobra_take_below(cobra_cursor *cursor, uint64_t bound) {
    uint64_t value = cobra_take_varint(cursor);
    return cobra_cursor_require(cursor, value < bound) ? value : 0;
}
