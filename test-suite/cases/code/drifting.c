/* The tests train on this file, and then edit it. */
#include <assert.h>

#include "effects.h"

typedef struct {
    int id, low, high;
} range;

int last_line;

static int is_rare(int i) {
    return i % 10 == 0;
}

static void trace(int line) {
    last_line += line;
}

NOINLINE void classify(int i) {
    assert(i >= 0);
    if (is_rare(i))
        first();
    else
        second();
    trace(__LINE__);
    int left = i % 4;
    do
        third();
    while (left--);
    if (i > 799)
        fourth();
}

NOINLINE void by_flag(int flag) {
    if (flag)
        first();
    else
        second();
}

NOINLINE void by_limit(int i) {
    if (i < 900)
        first();
    else
        second();
}

NOINLINE void by_fields(const range *span) {
    if (span->low < span->high)
        first();
    else
        second();
}

NOINLINE void by_ratio(double ratio) {
    if (ratio < 0.9)
        first();
    else
        second();
}

int main(void) {
    for (int i = 0; i < 1000; i++) {
        classify(i);
        by_flag(i % 10);
        by_limit(i);
        by_fields(&(range){0, i, 900});
        by_ratio((i + 0.5) / 1000);
    }
}
