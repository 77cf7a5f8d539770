/* A mutual recursion that calls functions with buffers. Prints the stack bytes of a level. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define TEN(x) x x x x x x x x x x

static volatile int sink;
static char *deepest;

NOINLINE void emit(char *text) {
    sink = text[0];
}

static int label(int x) {
    char text[200];
    text[0] = (char)x;
    emit(text);
    return x & 3;
}

/* Too long for LLVM to inline without a profile. */
int describe(int x) {
    char text[900];
    text[0] = (char)x;
    TEN(TEN(sink = x;))
    emit(text);
    return x & 1;
}

int (*volatile visit)(int) = label;
NOINLINE long descend(int depth);

NOINLINE long walk(int (*callback)(int), int depth) {
    long sum = 0;
    for (int i = 0; i < 16 + (sink & 1); i++)
        sum += callback(i) + describe(i);
    if (depth)
        sum ^= descend(depth);
    else
        deepest = __builtin_frame_address(0);
    return sink = (int)sum;
}

long descend(int depth) {
    return sink = (int)walk(visit, depth - 1);
}

int main(void) {
    for (int round = 0; round < 200; round++)
        walk(visit, 100);
    printf("%ld\n", ((char *)__builtin_frame_address(0) - deepest) / 100);
}
