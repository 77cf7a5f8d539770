#include "support/vector.h"

#include "support/saturate.h"

/* Saves a short vector its first few moves. */
#define FIRST_BYTES 256

void *cobra_vector_grow(void *items, size_t item_size, size_t count, size_t more, size_t *capacity,
                        bool *failed) {
    if (*failed || (items && count <= *capacity && more <= *capacity - count))
        return items;
    size_t wanted = cobra_saturating_add(2 * count + FIRST_BYTES / item_size + 1, more);
    void *moved = reallocarray(items, wanted, item_size);
    *failed = !moved;
    if (!moved)
        return items;
    *capacity = wanted;
    return moved;
}
