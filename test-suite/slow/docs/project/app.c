/* The program that the manual's commands work on. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 2000000 };

static volatile unsigned sum;

__attribute__((noinline)) static void step(unsigned i) {
    if (i % 3)
        sum += i;
}

int main(int argc, char **argv) {
    for (unsigned i = 0; i < STEPS; i++)
        step(i);
    printf("%u\n", sum);
    fflush(stdout);
    if (argc > 1 && strcmp(argv[1], "--stay") == 0)
        pause();
}
