/* A growing array of any type. A zeroed vector is empty, and its owner frees `items`. A failure
 * sticks, so that a caller may check once after many steps. uthash's utarray is not used, since it
 * hands out void pointers and ends the program if memory runs out.
 *
 * The macros take a pointer to the vector, and evaluate it more than once. */
#ifndef COBRA_SUPPORT_VECTOR_H
#define COBRA_SUPPORT_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

/* Each use makes a new type, so a vector that is passed on needs a typedef. */
#define COBRA_VECTOR(type)                                                                         \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
        bool failed; /* memory ran out */                                                          \
    }

/* Makes room for `more` further items. Returns false if memory runs out, or ever has. */
#define COBRA_RESERVE(vector, more)                                                                \
    ((vector)->items = (__typeof__((vector)->items))cobra_vector_grow(                             \
         (vector)->items, sizeof(__typeof__(*(vector)->items)), (vector)->count, more,             \
         &(vector)->capacity, &(vector)->failed),                                                  \
     !(vector)->failed)

/* Appends a value or an initialiser in braces, which may refer to the vector's own items. Returns
 * as COBRA_RESERVE does. */
#define COBRA_PUSH(vector, ...)                                                                    \
    ({                                                                                             \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        if (((vector)->items && (vector)->count < (vector)->capacity && !(vector)->failed) ||      \
            COBRA_RESERVE(vector, 1)) {                                                            \
            (vector)->items[(vector)->count] = pushed_;                                            \
            (vector)->count += 1;                                                                  \
        }                                                                                          \
        !(vector)->failed;                                                                         \
    })

/* For a program that includes libiberty.h, and ends as xmalloc does if memory runs out. */
#define COBRA_PUSH_OR_EXIT(vector, ...)                                                            \
    (COBRA_PUSH(vector, __VA_ARGS__)                                                               \
         ? (void)0                                                                                 \
         : xmalloc_failed(sizeof(__typeof__(*(vector)->items)) * (vector)->count))

/* Sorts the items as qsort does, which must not be given the NULL of an empty vector. */
#define COBRA_SORT(vector, compare)                                                                \
    ((vector)->count                                                                               \
         ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare)  \
         : (void)0)

/* For COBRA_RESERVE. Returns the items, which may have moved. */
void *cobra_vector_grow(void *items, size_t item_size, size_t count, size_t more, size_t *capacity,
                        bool *failed);

#endif
