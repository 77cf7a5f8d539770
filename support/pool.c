#include "support/pool.h"

#include <stdlib.h>
#include <string.h>

#include "support/saturate.h"

struct cobra_pool_item {
    struct cobra_pool_item *older;
    max_align_t content[];
};

void *cobra_pool_array(cobra_pool *pool, size_t count, size_t size, cobra_error *error) {
    struct cobra_pool_item *item =
        calloc(1, cobra_saturating_add(sizeof *item, cobra_saturating_multiply(count, size)));
    if (!item) {
        cobra_out_of_memory(error);
        return NULL;
    }
    item->older = pool->newest;
    pool->newest = item;
    return item->content;
}

char *cobra_pool_string(cobra_pool *pool, const char *text, size_t length, cobra_error *error) {
    char *copy = cobra_pool_array(pool, length + 1, 1, error);
    return copy ? memcpy(copy, text, length) : NULL;
}

void cobra_pool_clear(cobra_pool *pool) {
    while (pool->newest) {
        struct cobra_pool_item *item = pool->newest;
        pool->newest = item->older;
        free(item);
    }
}
