/* The functions that every script has. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "pebble.h"

enum { MAX_ARRAY_LENGTH = 1 << 26 };

static array *newest_array;

static value make_array(const value *arguments, int line) {
    int64_t length = arguments[0].type == INTEGER ? arguments[0].integer : -1;
    if (length < 0 || length > MAX_ARRAY_LENGTH)
        fail(line, "an array's length must be an integer from 0 to %d", MAX_ARRAY_LENGTH);
    array *list = malloc(sizeof *list + length * sizeof *list->items);
    if (!list)
        fail(line, "out of memory");
    list->older = newest_array;
    list->length = length;
    for (int64_t i = 0; i < length; i++)
        list->items[i] = arguments[1];
    newest_array = list;
    return (value){.type = ARRAY, .array = list};
}

void free_arrays(void) {
    while (newest_array) {
        array *older = newest_array->older;
        free(newest_array);
        newest_array = older;
    }
}

static value length_of(const value *arguments, int line) {
    if (arguments[0].type != ARRAY)
        fail(line, "only an array has a length");
    return integer_value(arguments[0].array->length);
}

static value square_root(const value *arguments, int line) {
    return real_value(sqrt(as_real(arguments[0], line)));
}

static value print(const value *arguments, int line) {
    if (arguments[0].type == INTEGER)
        printf("%lld\n", (long long)arguments[0].integer);
    else
        printf("%.6f\n", as_real(arguments[0], line));
    return arguments[0];
}

const builtin builtins[] = {
    {"array", 2, make_array}, {"length", 1, length_of}, {"sqrt", 1, square_root},
    {"print", 1, print},      {NULL, 0, NULL},
};
