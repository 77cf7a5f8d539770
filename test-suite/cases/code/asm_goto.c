/* Jumps that the compiler cannot redirect: shared targets, back edges and outputs. */
#include "tally.h"

#define JUMP_IF(value, label) __asm__ goto("test %0, %0; jnz %l1" : : "r"(value) : "cc" : label)

NOINLINE void shared_target(long bits) {
    ENTER();
    JUMP_IF(bits & 1, shared);
    MARK();
    JUMP_IF(bits & 2, shared);
    MARK();
    if (bits & 4)
        goto end;
    MARK();
shared:
    MARK();
    JUMP_IF(bits & 8, end);
    MARK();
end:
    MARK();
}

NOINLINE void back_edges(long left) {
    ENTER();
top:
    MARK();
    left--;
    JUMP_IF((long)(left > 0 && left % 3 == 0), top);
    MARK();
    JUMP_IF((long)(left > 0), top);
    MARK();
}

NOINLINE void target_is_next(long bits) {
    ENTER();
    JUMP_IF(bits & 1, next);
next:
    MARK();
}

NOINLINE long with_output(long value) {
    ENTER();
again:
    MARK();
#if __clang_major__ > 16 /* clang 16 loses an output on the way to a label */
    __asm__ goto("shr %0; jc %l[odd]; jnz %l[again]" : "+r"(value) : : "cc" : odd, again);
#endif
    MARK();
odd:
    MARK();
    return value;
}

int main(void) {
    for (long i = 0; i < opaque(50); i++) {
        shared_target(i);
        back_edges(i);
        target_is_next(i);
        printf("%ld\n", with_output(i));
    }
}
