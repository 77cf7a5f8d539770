/* Links only if the functions that nothing reaches are dropped. */
#include "tally.h"

void defined_nowhere(void);

void dropped(long value) {
    if (value)
        defined_nowhere();
}

static void dropped_with_its_pointer(void) {
    defined_nowhere();
}

void (*dropped_pointer)(void) = dropped_with_its_pointer;

NOINLINE void kept(long value) {
    ENTER();
    if (value % 3)
        MARK();
}

int main(void) {
    for (long i = 0; i < opaque(10); i++)
        kept(i);
}
