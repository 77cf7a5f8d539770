/* Loops whose probes can move to the exit. Usage: counted_loops TRIPS... */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum { SIZE = 4096 };

int in[SIZE], out[SIZE];

NOINLINE int sum(int trips) {
    int total = 0;
    for (int i = 0; i < trips; i++) /* vectorised */
        total += in[i];
    return total;
}

NOINLINE void at_least_once(int trips) {
    int i = 0;
    do { /* vectorised */
        out[i] += in[i];
    } while (++i < trips);
}

NOINLINE void after_a_branch(int trips) {
    if (trips & 1)
        puts("odd");
    for (long i = trips; i > 0; i--) /* vectorised */
        out[i] ^= in[i];
    if (trips & 2)
        puts("two");
}

NOINLINE void nested(int trips) {
    for (int row = 0; row < trips % 7; row++)
        for (int i = 0; i < trips - row * 3; i++) /* vectorised */
            out[i] += in[i] * row;
}

NOINLINE void leaves_in_the_middle(int trips) {
    for (int i = 0;; i++) {
        out[i] += 3;
        if (i >= trips)
            break;
        out[i + 1] ^= in[i];
    }
}

NOINLINE void wraps(int trips) {
    unsigned char i = 0;
    do
        out[i] += 1;
    while (++i != (unsigned char)trips);
}

NOINLINE void fixed_trips(void) {
    for (int i = 0; i < 4; i++)
        out[i] += in[i];
    for (int i = 0; i < 1000; i++) /* vectorised */
        out[i] -= in[i];
}

NOINLINE void only_clears(int trips) {
    for (int i = 0; i < trips / 2; i++)
        out[i] = 0;
}

/* With constant arms this is a select at -O0 too. */
NOINLINE void with_select(int trips) {
    for (int i = 0; i < trips; i++) /* vectorised */
        out[i] += in[i] > 6 ? 11 : 3;
}

int main(int argc, char **argv) {
    for (int i = 0; i < SIZE; i++)
        in[i] = i % 10;
    for (int word = 1; word < argc; word++) {
        int trips = atoi(argv[word]);
        only_clears(trips);
        at_least_once(trips);
        after_a_branch(trips);
        nested(trips);
        leaves_in_the_middle(trips);
        wraps(trips);
        fixed_trips();
        with_select(trips);
        unsigned check = (unsigned)sum(trips);
        for (int i = 0; i < SIZE; i++)
            check = check * 31 + (unsigned)out[i];
        printf("%u\n", check);
    }
}
