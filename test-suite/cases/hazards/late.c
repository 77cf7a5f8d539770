/* Functions that are small until their own callees are inlined, so that a plain build leaves them
 * alone. Prints a rounding error, and the stack bytes of a level of a recursion. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define ROUND(k) x = (x ^ x >> (k)) * 2654435761U + (k);
#define FOUR(k) ROUND(k) ROUND(k + 1) ROUND(k + 2) ROUND(k + 3)

static volatile unsigned sink;
static char *deepest;

unsigned mix(unsigned x) {
    FOUR(3) FOUR(7) ROUND(11) ROUND(12) ROUND(13) return x;
}

double error_of_square(double x) {
    sink = mix(mix(sink));
    double square = x * x;
    return x * x - square;
}

__attribute__((target("fma"))) NOINLINE double sum(int count) {
    double errors = 0;
    for (int i = 0; i < count; i++)
        errors += error_of_square(i * 0.1);
    return errors;
}

NOINLINE void emit(char *text) {
    sink = text[0];
}

static int with_buffer(unsigned x) {
    char text[900];
    text[0] = (char)mix(mix(x));
    emit(text);
    return (int)x;
}

int visit(unsigned x) {
    return with_buffer(x) + 1;
}

NOINLINE long walk(int depth) {
    long total = 0;
    for (unsigned i = 0; i < 16 + (sink & 1); i++)
        total += visit(i + depth);
    if (depth)
        total ^= walk(depth - 1);
    else
        deepest = __builtin_frame_address(0);
    return sink = (unsigned)total;
}

int main(void) {
    for (int round = 0; round < 200; round++)
        walk(100);
    long level = ((char *)__builtin_frame_address(0) - deepest) / 100;
    printf("%g %s\n", sum(100000), level < 256 ? "shallow" : "deep");
}
