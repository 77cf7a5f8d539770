/* Work whose true counts are known, in each form that sampled mode must reach: calls from a loop,
 * a recursion, an interpreter that is entered once, and functions that cannot be jumped to. */
#include <stdarg.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum { ROUNDS = 30000000 };

typedef struct {
    long parts[6];
} wide;

static volatile long sink;

NOINLINE static void rare(void) {
    sink += 1;
}

NOINLINE static void common(void) {
    sink += 2;
}

NOINLINE void choose(int i) {
    if (i % 8 == 0)
        rare();
    else
        common();
    sink += 3;
}

NOINLINE static long leaves(int depth) {
    sink += 4;
    return depth ? (leaves(depth - 1) ^ leaves(depth - 1)) + sink % 2 : 1;
}

NOINLINE void step(void) {
    sink += 5;
}

NOINLINE long interpret(const unsigned char *code, long fuel) {
    static const void *const labels[] = {&&add, &&call, &&again};
    const unsigned char *next = code;
    long total = 0;
    goto *labels[*next++];
add:
    total += fuel;
    goto *labels[*next++];
call:
    step();
    goto *labels[*next++];
again:
    if (--fuel == 0)
        return total;
    next = code;
    goto *labels[*next++];
}

NOINLINE long by_value(wide value) {
    return value.parts[5] + sink;
}

NOINLINE long by_list(int count, ...) {
    va_list list;
    va_start(list, count);
    double last = va_arg(list, double);
    va_end(list);
    return (long)last + count;
}

int main(void) {
    long total = 0;
    for (int i = 0; i < ROUNDS; i++)
        choose(i);
    total += leaves(24);
    total += interpret((const unsigned char[]){0, 1, 0, 2}, ROUNDS);
    for (int i = 0; i < ROUNDS; i++)
        total += by_value((wide){.parts[5] = i}) + by_list(1, i * 0.5);
    printf("%ld %ld\n", total, sink);
}
