/* Jumps out of loops, and back into them. */
#include <setjmp.h>

#include "tally.h"

static jmp_buf target;
static void *builtin_target[5];

NOINLINE void jump_if(long condition) {
    ENTER();
    if (condition) {
        MARK();
        longjmp(target, 1);
    }
    MARK();
}

NOINLINE void abandoned_loop(long last) {
    ENTER();
    for (long i = 0; i < 1000; i++) {
        jump_if(i == last);
        if (i & 1)
            MARK();
    }
}

NOINLINE void out_of_a_loop(long last) {
    ENTER();
    if (last & 1)
        MARK();
    if (setjmp(target)) {
        MARK();
        return;
    }
    abandoned_loop(last);
    MARK();
}

/* The second loop leaves the path register far from what setjmp saw. */
NOINLINE void back_into_a_loop(void) {
    ENTER();
    volatile long jumps = 0;
    for (volatile long i = 0; i < 20; i++) {
        if (i % 3)
            MARK();
        if (setjmp(target))
            MARK();
        if (i & 1)
            MARK();
        for (long j = 0; j < opaque(4); j++) {
            jump_if(j == 2 && ++jumps % 3);
            if (j & 1)
                MARK();
        }
    }
    if (++jumps < 70)
        jump_if(1);
    MARK();
}

NOINLINE void builtin_jump(void) {
    __builtin_longjmp(builtin_target, 1);
}

NOINLINE void with_builtins(long value) {
    ENTER();
    if (value & 1)
        MARK();
    if (__builtin_setjmp(builtin_target))
        MARK();
    else if (value & 2)
        builtin_jump();
    MARK();
}

int main(void) {
    for (long i = 0; i < opaque(15); i++) {
        out_of_a_loop(i * i * i);
        with_builtins(i);
    }
    back_into_a_loop();
}
