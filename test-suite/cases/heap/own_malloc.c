/* An allocator that never frees, and whose smallest block has 48 bytes. */
#include <string.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void *malloc(size_t size) {
    size = (size + 48) & ~(size_t)15;
    size_t *header = (size_t *)(arena + used);
    used += size + 16;
    header[0] = size;
    return header + 2;
}

size_t malloc_usable_size(void *block) {
    return block ? ((size_t *)block)[-2] : 0;
}

void free(void *block) {
    (void)block;
}

void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *block, size_t size) {
    size_t old = malloc_usable_size(block);
    return memcpy(malloc(size), block ? block : "", old < size ? old : size);
}
