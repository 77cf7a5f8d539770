/* From a label in the line table to the point that it stands for. */
#ifndef COBRA_BINARY_POINTS_H
#define COBRA_BINARY_POINTS_H

#include "profile/units/unit.h"
#include "support/vector.h"

typedef struct {
    const cobra_function *function;
    uint64_t unit;        /* its checksum */
    uint32_t first_point; /* the function's, in the unit */
    uint32_t index;       /* in the function */
} cobra_point;

/* A zeroed index is empty. */
typedef struct {
    COBRA_VECTOR(struct cobra_labelled_function) functions;
    bool is_sorted;
} cobra_point_index;

/* `unit` must outlive the index. False if memory runs out. */
bool cobra_point_index_add(cobra_point_index *index, const cobra_unit *unit, uint64_t checksum);
void cobra_point_index_clear(cobra_point_index *index);

/* Copies of an inline function have the same labels; this always gives the same copy. */
bool cobra_point_index_find(cobra_point_index *index, uint32_t label, cobra_point *point);

#endif
