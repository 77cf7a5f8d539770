/* Calls through pointers, to this file and to remote_targets.c. */
#include "effects.h"

typedef void (*action)(void);

void remote(void);
action remote_static(void);

static NOINLINE void local(void) {
    first();
}

NOINLINE void visible(void) {
    second();
}

#define CALLER(name)                                                                               \
    NOINLINE void name(action volatile target) {                                                   \
        target();                                                                                  \
    }

CALLER(calls_own)
CALLER(calls_remote)
CALLER(calls_remote_static)

int main(void) {
    for (int i = 0; i < 100000; i++) {
        calls_own(i % 5 ? local : visible);
        calls_remote(remote);
        calls_remote_static(remote_static());
    }
}
