/* Lets a test decide whether new code is truly faster or slower, on any processor: a call of toll()
 * costs extra from one of the two. */
#ifndef CASES_ADAPTIVE_TOLL_H
#define CASES_ADAPTIVE_TOLL_H

#include "../common.h"

#ifdef __cplusplus
extern "C" {
#endif
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _etext[] __attribute__((visibility("hidden")));
#ifdef __cplusplus
}
#endif

/* Neither is ever re-linked, as neither is optimised. */
#define UNCHANGING __attribute__((optnone, noinline, unused))

enum { TOLL_STEPS = 3000 };

static int new_code_pays;
static _Thread_local unsigned long calls_from_new_code;

UNCHANGING static void toll(void) {
    const char *caller = (const char *)__builtin_return_address(0);
    int is_new = caller < __ehdr_start || caller >= _etext;
    calls_from_new_code += is_new;
    uint64_t state = 1;
    for (int i = 0; i < TOLL_STEPS && is_new == __atomic_load_n(&new_code_pays, __ATOMIC_RELAXED);
         i++)
        state = state * 3 + 1;
}

UNCHANGING static void require(int condition, const char *what) {
    if (condition)
        return;
    fprintf(stderr, "wrong: %s\n", what);
    exit(1);
}

#endif
