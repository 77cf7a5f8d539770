/* An interpreter whose handlers pass on to each other by tail calls. */
#include <stdio.h>

#ifndef TAIL
#define TAIL
#endif

typedef unsigned long word;
typedef word handler(const unsigned char *, word);

#define ROW(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define ALL(X) ROW(X, 1) ROW(X, 2) ROW(X, 3) ROW(X, 4)
#define DECLARE(n) static handler on##n;
#define NAME(n) on##n,
#define DEFINE(n)                                                                                  \
    static word on##n(const unsigned char *code, word sum) {                                       \
        TAIL return PICK(code[1])(code + 1, (sum ^ sum >> n) * n + 1);                             \
    }

static word stop(const unsigned char *code, word sum) {
    return sum + *code;
}

ALL(DECLARE)
#ifdef BY_SWITCH
#define CASE(n)                                                                                    \
    case (n / 10 - 1) * 8 + n % 10:                                                                \
        return on##n;
__attribute__((always_inline)) static inline handler *PICK(unsigned char opcode) {
    switch (opcode) {
        ALL(CASE)
    case 32:
        return stop;
    }
    __builtin_unreachable();
}
#else
static handler *const handlers[] = {ALL(NAME) stop};
#define PICK(opcode) handlers[opcode]
#endif
ALL(DEFINE)

int main(void) {
    static unsigned char code[401] = {[400] = 32};
    for (unsigned i = 1, random = 7; i < 400; i++) {
        random = random * 1103515245 + 12345;
        code[i] = ((random >> 16) % 10 < 7 ? code[i - 1] * 5U + 3 : random >> 8) % 32;
    }
    word sum = 1;
    for (int round = 0; round < 2000; round++)
        sum = PICK(code[0])(code, sum);
    printf("%lu\n", sum);
}
