/* A probe would overwrite the registers that this function reads. */
#include "tally.h"

#define IN_REGISTER __attribute__((unused))

__attribute__((naked)) long add(IN_REGISTER long left, IN_REGISTER long right) {
    __asm__("lea (%rdi, %rsi), %rax; ret");
}

NOINLINE long caller(long value) {
    ENTER();
    return add(value, 5);
}

int main(void) {
    for (long i = 0; i < opaque(10); i++) {
        printf("%ld\n", caller(i));
        MARK();
    }
}
