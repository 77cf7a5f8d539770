#include "tally.h"

NOINLINE long weigh(long value) {
    ENTER();
    if (value % 3)
        MARK();
    return value % 7;
}

int main(void) {
    long sum = 0, count = opaque(100000);
#pragma omp parallel for num_threads(4) schedule(dynamic, 100) reduction(+ : sum)
    for (long i = 0; i < count; i++) {
        if (i & 1)
            MARK();
        sum += weigh(i);
    }
#pragma omp parallel num_threads(3)
#pragma omp single
    for (long i = 0; i < 50; i++) {
#pragma omp task
        weigh(i);
    }
    printf("%ld\n", sum);
}
