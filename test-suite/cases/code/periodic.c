/* One call site meets two targets in a strict rhythm. Usage: periodic PERIOD */
#include <stdlib.h>

#include "effects.h"

NOINLINE void in_the_first_half(void) {
    first();
}

NOINLINE void in_the_second_half(void) {
    second();
}

NOINLINE void call(void (*volatile target)(void)) {
    target();
}

int main(int argc, char **argv) {
    int period = argc > 1 ? atoi(argv[1]) : 2;
    for (int i = 0; i < 4000000; i++)
        call(i % period < period / 2 ? in_the_first_half : in_the_second_half);
}
