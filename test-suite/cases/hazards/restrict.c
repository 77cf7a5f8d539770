/* No call of step() breaks its restrict promise, but the promise does not hold between calls. */
#include <stdio.h>

static inline long step(const int *restrict in, int *restrict out, int kind, long sum) {
    if (kind == 0)
        return sum * 3 + *in;
    if (kind == 1) {
        *out = (int)(sum & 255);
        return sum >> 1;
    }
    *out = (int)(sum & 15);
    return sum >> 3;
}

__attribute__((noinline)) long run(const char *kinds, const int *in, int *out) {
    long sum = 1;
    for (; *kinds != 9; kinds++)
        sum = step(in, out, *kinds, sum) & 0xffffff;
    return sum;
}

int main(void) {
    static char kinds[40001];
    static int cell = 7;
    int *volatile place = &cell;
    for (int i = 0; i < 40000; i++)
        kinds[i] = "\0\1\0\2"[i % 4];
    kinds[40000] = 9;
    printf("%ld\n", run(kinds, place, place));
}
