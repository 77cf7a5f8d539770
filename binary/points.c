#include "binary/points.h"

#include <stdlib.h>

#include "support/sort.h"

typedef struct cobra_labelled_function {
    uint32_t label;
    cobra_point first;
} labelled_function;

bool cobra_point_index_add(cobra_point_index *index, const cobra_unit *unit, uint64_t checksum) {
    uint32_t first_point = 0;
    for (uint32_t i = 0; i < unit->function_count; i++) {
        const cobra_function *function = &unit->functions[i];
        COBRA_PUSH(&index->functions,
                   {cobra_point_discriminator(function, 0), {function, checksum, first_point, 0}});
        first_point += cobra_function_point_count(function);
    }
    index->is_sorted = false;
    return !index->functions.failed;
}

void cobra_point_index_clear(cobra_point_index *index) {
    free(index->functions.items);
    *index = (cobra_point_index){0};
}

static int compare_labels(const void *left, const void *right) {
    const labelled_function *a = left, *b = right;
    return a->label != b->label ? COBRA_COMPARE(a->label, b->label)
                                : COBRA_COMPARE(a->first.unit, b->first.unit);
}

bool cobra_point_index_find(cobra_point_index *index, uint32_t label, cobra_point *point) {
    const labelled_function *all = index->functions.items;
    size_t count = index->functions.count;
    if (!count || !label || label % 2)
        return false;
    if (!index->is_sorted)
        COBRA_SORT(&index->functions, compare_labels);
    index->is_sorted = true;
    /* The labels of the last function may wrap round. */
    const labelled_function *found =
        &all[label < all->label ? count - 1 : COBRA_LAST_WHERE(i, count, all[i].label <= label)];
    *point = found->first;
    point->index = (label - found->label) / 2;
    return point->index < cobra_function_point_count(point->function);
}
