/* Far deeper than the stack, at any level of optimisation. */
#include "tally.h"

#define MUSTTAIL __attribute__((musttail))

long odd(long left, long sum);
static long (*volatile through_pointer)(long, long) = odd;

NOINLINE long even(long left, long sum) {
    ENTER();
    if (!left)
        return sum;
    if (left % 3) {
        MARK();
        MUSTTAIL return odd(left - 1, sum + 1);
    }
    MARK();
    MUSTTAIL return through_pointer(left - 1, sum + 2);
}

NOINLINE long odd(long left, long sum) {
    ENTER();
    MARK();
    MUSTTAIL return even(left - 1, sum ^ left);
}

int main(void) {
    printf("%ld\n", even(opaque(2000000), 0));
}
