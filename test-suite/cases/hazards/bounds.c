/* Loops over arrays from malloc that end just where the loop does, or are not all written yet. */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum { ROWS = 100, COUNT = 3 * ROWS };

static unsigned table[COUNT];
static volatile unsigned sink;

NOINLINE void report(unsigned value) {
    sink = value;
}

NOINLINE unsigned rows(const unsigned *first, const unsigned *picks, unsigned long count) {
    unsigned sum = 0;
    for (unsigned long row = 0; row < count; row++)
        for (unsigned at = first[row]; at < first[row + 1]; at++)
            sum = sum * 31 + table[picks[at]];
    return sum;
}

NOINLINE void calls(const unsigned *picks, int count) {
    for (int i = 0; i < count; i++)
        report(table[picks[i]]);
}

NOINLINE unsigned sentinel(const unsigned *picks, int most) {
    unsigned sum = 0;
    for (int i = 0; i < most && picks[i] != COUNT - 1; i++)
        sum = sum * 31 + table[picks[i]];
    return sum;
}

NOINLINE void exits(const unsigned *picks, int most) {
    for (int i = 0; i < most; i++) {
        if (picks[i] == COUNT - 1)
            exit(0);
        report(table[picks[i]]);
    }
}

NOINLINE void prefix(const unsigned *picks, int used, int count) {
    for (int i = 0; i < count; i++)
        report(i < used ? table[picks[i]] : 0);
}

NOINLINE void fills(unsigned *picks, unsigned *later, int count) {
    for (int i = 0; i < count; i++)
        later[i] = table[picks[i]] % COUNT;
}

int main(int argc, char **argv) {
    (void)argv;
    int count = COUNT * argc;
    unsigned *first = malloc((ROWS + 1) * sizeof *first), *picks = malloc(count * sizeof *picks);
    unsigned *unwritten = malloc((count + 1) * sizeof *unwritten);
    for (int i = 0; i < count; i++) {
        table[i] = i * 2654435761U;
        picks[i] = i;
        first[i / 3 + 1] = i + 1;
    }
    first[0] = unwritten[0] = 0;
    calls(picks, count);
    prefix(picks, count, 2 * count);
    fills(unwritten, unwritten + argc, count);
    printf("%u %u %u\n", rows(first, picks, ROWS * argc), sentinel(picks, 2 * count),
           unwritten[count]);
    free(first);
    free(unwritten);
    exits(picks + count - 20, 2 * count);
}
