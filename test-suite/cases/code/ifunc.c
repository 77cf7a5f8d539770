/* Resolvers run before the C library is ready. What they call is counted only when main calls it.
 */
#include "tally.h"

static volatile int wanted = 2;

NOINLINE int choice(void) {
    return wanted;
}

static long once(long value) {
    ENTER();
    return value;
}

static long twice(long value) {
    ENTER();
    if (value & 1)
        MARK();
    return 2 * value;
}

__attribute__((used)) static long (*resolve(void))(long) {
    return choice() == 2 ? twice : once;
}

long scale(long value) __attribute__((ifunc("resolve")));

__attribute__((target_clones("avx2", "default"))) long cloned(long value) {
    if (value % 3)
        MARK();
    return value + 1;
}

int main(void) {
    for (long i = 0; i < opaque(10); i++)
        printf("%ld %ld %d\n", scale(i), cloned(i), choice());
}
