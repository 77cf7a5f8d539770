#include "effects.h"

void remote(void) {
    third();
}

static void hidden(void) {
    fourth();
}

NOINLINE void (*remote_static(void))(void) {
    return hidden;
}
