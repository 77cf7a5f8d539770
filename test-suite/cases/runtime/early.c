/* Counts one batch before libc is ready, one in a constructor, and one in main. */
#include "scenario.h"

static void one_batch(void) {
    work(1);
}

__attribute__((used, section(".preinit_array"))) static void (*before_libc)(void) = one_batch;
__attribute__((used, section(".init_array"))) static void (*constructor)(void) = one_batch;

int main(void) {
    one_batch();
    return 0;
}
