/* Labels that are reached by computed jumps, plain jumps and falling through, forwards and back. */
#include "tally.h"

enum { ADD, DOUBLE, AGAIN, SKIP, STOP };

NOINLINE long interpret(const unsigned char *start, long rounds) {
    static const void *const labels[] = {&&add, &&twice, &&again, &&skip, &&stop, &&add};
    ENTER();
    const unsigned char *next = start;
    long value = 0;
    goto *labels[*next++];
add:
    MARK();
    if (++value % 5)
        goto *labels[*next++];
twice:
    MARK();
    value = value * 2 % 1001;
    goto *labels[*next++];
again:
    MARK();
    if (rounds-- > 0) {
        next = start;
        goto add;
    }
    goto *labels[*next++];
skip:
    MARK();
    next += value & 1;
    goto *labels[*next++];
stop:
    MARK();
    return value;
}

NOINLINE long by_offsets(long left) {
    static const int offsets[] = {0, (char *) && done - (char *) && self};
    ENTER();
self:
    MARK();
    goto *((char *) && self + offsets[--left <= 0]);
done:
    MARK();
    return left;
}

int main(void) {
    static const unsigned char code[] = {ADD, SKIP, DOUBLE, ADD, 5, SKIP, ADD, AGAIN, STOP};
    for (long i = 0; i < opaque(30); i++)
        printf("%ld %ld\n", interpret(code + i % 3, i), by_offsets(i));
}
